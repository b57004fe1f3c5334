"""The benchmark's table. A workload's name, up to any dash, is also that of its function in
keras_models.py and in torch_models.py."""

from dataclasses import dataclass, field, replace

PRECISIONS = ["float32", "tf32", "mixed_bfloat16"]


@dataclass(frozen=True)
class Workload:
    name: str
    input_shape: tuple[int, ...]
    classes: int  # With two, the model has one sigmoid output.
    batch_size: int
    # Enough that an epoch's fixed costs vanish, and few enough that the slowest peer ends one soon.
    steps_per_epoch: int
    optimizer: str = "Adam"
    settings: dict[str, float] = field(default_factory=lambda: {"learning_rate": 1e-3})
    steps_per_execution: int = 1  # Keras's remedy for short steps.
    # For a model that takes ids in place of `x`: the rows of each input's embedding, by its name.
    tables: dict[str, int] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return self.name.partition("-")[0]

    @property
    def inputs(self) -> list[str]:
        return list(self.tables) or ["x"]

    def on_gpu(self) -> "Workload":
        """An epoch's end waits for the device, which a few short steps would not hide."""
        return replace(self, steps_per_epoch=max(self.steps_per_epoch, 20))


RECOMMENDER = Workload(
    "recommender",
    (1,),
    2,
    256,
    100,
    "Adagrad",
    {"learning_rate": 1e-3, "initial_accumulator_value": 0.1},
    steps_per_execution=50,
    tables={"user": 100_000, "item": 20_000},
)


WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("tabular", (30,), 2, 32, 1000, steps_per_execution=50),
        Workload("mlp", (784,), 10, 128, 100, steps_per_execution=50),
        Workload("convnet", (28, 28, 1), 10, 128, 30),
        Workload(
            "resnet20", (32, 32, 3), 10, 64, 4, "SGD", {"learning_rate": 1e-2, "momentum": 0.9}
        ),
        Workload("mobilenetv2", (96, 96, 3), 10, 16, 2),
        Workload(
            "resnet50", (224, 224, 3), 1000, 8, 1, "SGD", {"learning_rate": 1e-3, "momentum": 0.9}
        ),
        Workload("bilstm", (200,), 2, 32, 4, tables={"tokens": 20_000}),
        Workload(
            "transformer",
            (128,),
            4,
            32,
            4,
            "AdamW",
            {"learning_rate": 1e-3, "weight_decay": 4e-3},
            tables={"tokens": 8_000},
        ),
        RECOMMENDER,
        replace(RECOMMENDER, name="recommender-large", tables={"user": 1_000_000, "item": 200_000}),
    ]
}

DEFAULT_WORKLOADS = [name for name, workload in WORKLOADS.items() if name == workload.model]
