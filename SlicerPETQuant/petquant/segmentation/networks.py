"""The networks. Each turns a patch into features, and its `head` turns those into one score for each label."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from petquant.errors import InputError
from petquant.segmentation.model import Model

_CACHED_VALUES = 2**19


class Network(nn.Module):
    head: nn.Conv3d

    def features(self, image: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.features(image))


class _ConvNorm(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, kernel: Sequence[int], stride: Sequence[int], slope: float, eps: float
    ) -> None:
        super().__init__()
        padding = [(size - 1) // 2 for size in kernel]
        self.conv = nn.Conv3d(inputs, outputs, kernel, stride, padding)  # type: ignore[arg-type]
        self.norm, self.slope = nn.InstanceNorm3d(outputs, eps, affine=True), slope

    def forward(self, image: Tensor) -> Tensor:
        if self.conv.in_channels == 1 and torch.is_autocast_enabled("cpu"):
            # bfloat16 would round the CT itself by several HU, which moves outlines more than all later layers do.
            with torch.autocast("cpu", enabled=False):
                image = self.forward(image)
            return image.to(torch.get_autocast_dtype("cpu"))
        image = self.conv(image)
        if torch.is_grad_enabled() or not image.is_cpu or len(image) > 1:
            return functional.leaky_relu_(self.norm(image), self.slope)
        # The same in place, on pieces that fit the cache. PyTorch's instance norm would reorder a channels-last
        # tensor, and its group norm sums in an order that loses the variance where much of a patch is air.
        slabs = image[0].permute(1, 2, 3, 0).split(max(_CACHED_VALUES // image[0, :, 0].numel(), 1))
        rows, count = [slab.flatten(0, 2) for slab in slabs], image[0, 0].numel()
        mean = torch.stack([row.sum(0, dtype=torch.float32) for row in rows]).sum(0) / count
        variance = torch.stack([(row - mean).square_().sum(0) for row in rows]).sum(0) / count
        scale = self.norm.weight * (variance + self.norm.eps).rsqrt()
        shift = self.norm.bias - mean * scale
        for slab in slabs:
            functional.leaky_relu_(torch.addcmul(shift, slab, scale, out=slab), self.slope)
        return image


class PlainUNet(Network):
    """nnU-Net's PlainConvUNet."""

    def __init__(
        self,
        labels: int,
        features: Sequence[int],
        kernels: Sequence[Sequence[int]],
        strides: Sequence[Sequence[int]],
        encoder_convs: Sequence[int],
        decoder_convs: Sequence[int],
        slope: float,
        eps: float,
    ) -> None:
        super().__init__()

        def stage(inputs: int, level: int, count: int, stride: Sequence[int] = (1, 1, 1)) -> nn.Sequential:
            first = _ConvNorm(inputs, features[level], kernels[level], stride, slope, eps)
            rest = [
                _ConvNorm(features[level], features[level], kernels[level], (1, 1, 1), slope, eps)
                for _ in range(1, count)
            ]
            return nn.Sequential(first, *rest)

        levels, rising = range(len(features)), range(len(features) - 2, -1, -1)
        self.encoder = nn.ModuleList(stage([1, *features][n], n, encoder_convs[n], strides[n]) for n in levels)
        self.up = nn.ModuleList(
            nn.ConvTranspose3d(features[n + 1], features[n], strides[n + 1], strides[n + 1])  # type: ignore[arg-type]
            for n in rising
        )
        self.decoder = nn.ModuleList(
            stage(2 * features[n], n, count) for n, count in zip(rising, decoder_convs, strict=True)
        )
        self.head = nn.Conv3d(features[0], labels, 1)

    def features(self, image: Tensor) -> Tensor:
        skips = [image]
        for stage in self.encoder:
            skips.append(stage(skips[-1]))
        image = skips.pop()
        for up, stage in zip(self.up, self.decoder, strict=True):
            image = torch.cat([up(image), skips.pop()], 1)
            for layer in stage.children():  # one by one, so that the largest tensor is freed after the first
                image = layer(image)
        return image


def _at_scale(pathway: nn.Module, image: Tensor, factor: int) -> Tensor:
    """Run on a coarser copy, and return to the image's own voxels."""
    if factor == 1:
        return pathway(image)
    return functional.interpolate(pathway(functional.avg_pool3d(image, factor)), scale_factor=factor)


def _activated(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv3d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm3d(outputs), nn.PReLU(outputs))


class _Residual(nn.Module):
    """Two convolutions, with their input added to as many of their channels as it has."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_activated(inputs, outputs, 3), _activated(outputs, outputs, 3))

    def forward(self, image: Tensor) -> Tensor:
        result = self.layers(image)
        return result + functional.pad(image, [0] * 7 + [result.shape[1] - image.shape[1]])


class DeepMedic(Network):
    """Kamnitsas et al. 2017, as the bowel paper used it, but with convolutions that keep the patch's size."""

    SCALES = (1, 3)

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.pathways = nn.ModuleList(
            nn.Sequential(
                _activated(1, 30, 3), _activated(30, 30, 3), _Residual(30, 40), _Residual(40, 40), _Residual(40, 50)
            )
            for _ in self.SCALES
        )
        self.merge = nn.Sequential(_activated(100, 150, 1), _activated(150, 150, 1))
        self.head = nn.Conv3d(150, labels, 1)

    def features(self, image: Tensor) -> Tensor:
        paths = [_at_scale(pathway, image, scale) for pathway, scale in zip(self.pathways, self.SCALES, strict=True)]
        return self.merge(torch.cat(paths, 1))


class ThreePipes(Network):
    """A reconstruction of the prostate paper's network, which gives its outline and about a million weights."""

    SCALES = (1, 2, 4)

    def __init__(self, labels: int, width: int = 64) -> None:
        super().__init__()

        def rectified(inputs: int, dilation: int) -> nn.Sequential:
            conv = nn.Conv3d(inputs, width, 3, padding=dilation, dilation=dilation)
            nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")  # nothing else keeps the signal's size
            return nn.Sequential(conv, nn.ReLU(inplace=True))

        self.pipes = nn.ModuleList(
            nn.Sequential(rectified(1, 1), rectified(width, 2), rectified(width, 4)) for _ in self.SCALES
        )
        self.merge = rectified(3 * width, 1)
        self.head = nn.Conv3d(width, labels, 1)

    def features(self, image: Tensor) -> Tensor:
        pipes = [_at_scale(pipe, image, scale) for pipe, scale in zip(self.pipes, self.SCALES, strict=True)]
        return self.merge(torch.cat(pipes, 1))


NETWORKS: dict[str, type[Network]] = {"unet": PlainUNet, "deepmedic": DeepMedic, "three-pipe": ThreePipes}


def build_network(model: Model, weights: Mapping[str, Tensor] | None = None) -> Network:
    if model.network not in NETWORKS:
        raise InputError(f"The model {model.name} is a {model.network}, which this version of PETQuant lacks.")
    with torch.device("cpu" if weights is None else "meta"):  # spares drawing weights that are replaced at once
        network = NETWORKS[model.network](len(model.labels), **model.network_options)
    if weights is not None:
        try:
            network.load_state_dict(weights, assign=True)
        except RuntimeError as error:
            cause = str(error).splitlines()[1].strip()[:200]
            raise InputError(f"The weights do not fit the network that {model.name} describes. {cause}") from None
    return network
