"""Trains a workload in PyTorch for ever, printing each epoch as JSON."""

import argparse
import os
from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from tools.bench.epochs import Epochs
from tools.bench.torch_models import build_model
from tools.bench.workloads import PRECISIONS, WORKLOADS, Workload

Batch = tuple[torch.Tensor, torch.Tensor]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("data", help="an .npz file")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    parser.add_argument("--meet-in", metavar="FILE", help="train as one of WORLD_SIZE processes")
    return parser.parse_args()


def load_batches(workload: Workload, data: str, device: str) -> list[Batch]:
    """They stay in the host's memory, as mlc's do."""
    arrays = np.load(data)
    x = torch.from_numpy(np.hstack([arrays[name] for name in workload.inputs]))
    y = torch.from_numpy(arrays["y"])
    y = y.float().unsqueeze(1) if workload.classes == 2 else y.long()
    if device == "cuda":
        x, y = x.pin_memory(), y.pin_memory()
    if x.dim() == 4:
        x = x.permute(0, 3, 1, 2)  # The rows stay channels-last in memory.
    return list(zip(x.split(workload.batch_size), y.split(workload.batch_size), strict=True))


def embeddings(model: torch.nn.Module) -> list[torch.nn.Embedding]:
    return [part for part in model.modules() if isinstance(part, torch.nn.Embedding)]


def make_optimizers(
    workload: Workload, model: torch.nn.Module, device: str
) -> list[torch.optim.Optimizer]:
    """A fused optimizer takes no sparse gradient, so embeddings get one of their own."""
    settings = {"lr" if key == "learning_rate" else key: v for key, v in workload.settings.items()}
    tables = [table.weight for table in embeddings(model) if table.sparse]
    dense = [weight for weight in model.parameters() if all(weight is not it for it in tables)]
    make = getattr(torch.optim, workload.optimizer)
    # Not every release has a fused Adagrad for GPUs.
    fastest = "foreach" if (workload.optimizer, device) == ("Adagrad", "cuda") else "fused"
    optimizers = [make(dense, **{fastest: True}, **settings)]
    return optimizers + ([make(tables, **settings)] if tables else [])


def make_step(
    workload: Workload, arguments: argparse.Namespace
) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
    device = arguments.device
    uses_graphs = arguments.compile and device == "cuda"
    model = build_model(workload).to(device, memory_format=torch.channels_last)
    if uses_graphs:
        for table in embeddings(model):
            table.sparse = False  # A graph cannot hold a sparse gradient.
    optimizers = make_optimizers(workload, model, device)
    if arguments.meet_in:
        model = torch.nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    is_binary = workload.classes == 2
    loss_of = functional.binary_cross_entropy_with_logits if is_binary else functional.cross_entropy

    def forward(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return loss_of(model(inputs), targets)

    batch_loss = forward
    if arguments.precision == "mixed_bfloat16":
        batch_loss = torch.autocast(device, torch.bfloat16)(batch_loss)
    if arguments.compile:
        batch_loss = torch.compile(batch_loss, mode="reduce-overhead" if uses_graphs else None)

    def step(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if uses_graphs:
            torch.compiler.cudagraph_mark_step_begin()
        for optimizer in optimizers:
            optimizer.zero_grad()
        loss = batch_loss(*(it.to(device, non_blocking=True) for it in (inputs, targets)))
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        return loss.detach()

    return step


def main() -> None:
    arguments = parse_arguments()
    workload = WORKLOADS[arguments.workload]
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # As JAX and TensorFlow do.
    torch.backends.cudnn.benchmark = True
    # Convolutions would use TF32 by default.
    allows_tf32 = arguments.precision != "float32"
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = allows_tf32

    batches = load_batches(workload, arguments.data, arguments.device)
    if arguments.meet_in:
        rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        store = f"file://{arguments.meet_in}"
        torch.distributed.init_process_group("gloo", store, rank=rank, world_size=size)
        batches = batches[rank::size]
    step = make_step(workload, arguments)
    epochs = Epochs()
    while True:
        epochs.begin()
        total = torch.zeros((), device=arguments.device)
        for batch in batches:
            total += step(*batch)
            if epochs.first_step_at is None:
                total.item()
                epochs.end_first_step()
        epochs.end(total.item() / len(batches))  # The epoch's one wait for the device.


if __name__ == "__main__":
    main()
