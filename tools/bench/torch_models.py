"""The workloads in PyTorch, with the layers of their Keras twins. Each returns logits."""

import math

import torch
from torch import Tensor, nn

from tools.bench.workloads import Workload


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, body: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.body = nn.Sequential(*body)
        self.shortcut = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        y = self.body(x)
        y += self.shortcut(x)
        return y


class Lookups(nn.Module):  # type: ignore[misc]
    """Looks each column of ids up in a table of its own, and joins the rows."""

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(size, width, sparse=True) for size in sizes)
        for table in self.tables:
            nn.init.uniform_(table.weight, -0.05, 0.05)

    def forward(self, ids: Tensor) -> Tensor:
        return torch.cat([table(ids[:, i]) for i, table in enumerate(self.tables)], dim=1)


class BidirectionalLstms(nn.Module):  # type: ignore[misc]
    """Returns the last layer's final outputs in both directions."""

    def __init__(self, features: int, units: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.LSTM(features, units, depth, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        _, (outputs, _) = self.layers(x)
        return torch.cat([outputs[-2], outputs[-1]], dim=1)


class MeanOverTime(nn.Module):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(dim=1)


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def relu6() -> nn.Module:
    return nn.ReLU6(inplace=True)


def normalized_convolution(
    channels: int, filters: int, size: int, stride: int = 1, groups: int = 1, bias: bool = False
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, filters, size, stride, size // 2, groups=groups, bias=bias),
        nn.BatchNorm2d(filters),
    )


def classifier(channels: int, workload: Workload) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, workload.classes)]


def tabular(workload: Workload) -> list[nn.Module]:
    features = math.prod(workload.input_shape)
    return [nn.Linear(features, 64), relu(), nn.Linear(64, 64), relu(), nn.Linear(64, 1)]


def mlp(workload: Workload) -> list[nn.Module]:
    return [
        *(nn.Linear(math.prod(workload.input_shape), 512), relu(), nn.Dropout(0.2)),
        *(nn.Linear(512, 256), relu()),
        nn.Linear(256, workload.classes),
    ]


def convnet(workload: Workload) -> list[nn.Module]:
    return [
        *(nn.Conv2d(1, 32, 3), relu(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), relu(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Dropout(0.5), nn.Linear(5 * 5 * 64, workload.classes)),
    ]


def resnet20(workload: Workload) -> list[nn.Module]:
    channels = 16
    layers = [normalized_convolution(3, channels, 3), relu()]
    for filters in [16] * 3 + [32] * 3 + [64] * 3:
        stride = 1 if filters == channels else 2
        body = [
            *(normalized_convolution(channels, filters, 3, stride), relu()),
            normalized_convolution(filters, filters, 3),
        ]
        shortcut = [] if stride == 1 else [normalized_convolution(channels, filters, 1, stride)]
        layers += [Residual(body, shortcut), relu()]
        channels = filters
    return layers + classifier(channels, workload)


def mobilenetv2(workload: Workload) -> list[nn.Module]:
    channels = 32
    layers = [normalized_convolution(3, channels, 3, 2), relu6()]
    # The filters, the number of blocks, and the first block's stride.
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (filters, blocks, first_stride) in enumerate(stages):
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = channels * 6 if stage else channels
            body = [normalized_convolution(channels, wide, 1), relu6()] if stage else []
            body += [normalized_convolution(wide, wide, 3, stride, groups=wide), relu6()]
            body += [normalized_convolution(wide, filters, 1)]
            layers += [Residual(body, [])] if filters == channels else body
            channels = filters
    layers += [normalized_convolution(channels, 1280, 1), relu6()]
    return layers + classifier(1280, workload)


def resnet50(workload: Workload) -> list[nn.Module]:
    # As in Keras, convolutions have a bias, and a block strides in its first convolution.
    def convolution(channels: int, filters: int, size: int, stride: int = 1) -> nn.Module:
        return normalized_convolution(channels, filters, size, stride, bias=True)

    channels = 64
    layers = [convolution(3, channels, 7, 2), relu(), nn.MaxPool2d(3, 2, 1)]
    for narrow, blocks, first_stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        filters = 4 * narrow
        for stride in [first_stride] + [1] * (blocks - 1):
            body = [
                *(convolution(channels, narrow, 1, stride), relu()),
                *(convolution(narrow, narrow, 3), relu()),
                convolution(narrow, filters, 1),
            ]
            shortcut = [] if filters == channels else [convolution(channels, filters, 1, stride)]
            layers += [Residual(body, shortcut), relu()]
            channels = filters
    return layers + classifier(channels, workload)


def token_embedding(workload: Workload, width: int) -> nn.Module:
    [size] = workload.tables.values()
    table = nn.Embedding(size, width)
    nn.init.uniform_(table.weight, -0.05, 0.05)
    return table


def bilstm(workload: Workload) -> list[nn.Module]:
    return [token_embedding(workload, 128), BidirectionalLstms(128, 64, 2), nn.Linear(128, 1)]


def transformer(workload: Workload) -> list[nn.Module]:
    def block() -> nn.Module:
        layer = nn.TransformerEncoderLayer(128, 4, 512, 0.1, "gelu", 1e-3, batch_first=True)
        # The Keras model drops nothing inside its attention or between its two dense layers.
        layer.self_attn.dropout, layer.dropout = 0.0, nn.Identity()
        return layer

    blocks = [block() for _ in range(4)]
    return [
        token_embedding(workload, 128),
        *blocks,
        MeanOverTime(),
        nn.Linear(128, workload.classes),
    ]


def recommender(workload: Workload) -> list[nn.Module]:
    sizes = list(workload.tables.values())
    return [Lookups(sizes, 64), nn.Linear(64 * len(sizes), 128), relu(), nn.Linear(128, 1)]


def build_model(workload: Workload) -> nn.Module:
    return nn.Sequential(*globals()[workload.model](workload))
