"""SigLIP's picture tower, rebuilt so that it is both fast and true in int8.

General quantizers make it no faster on AVX2, and move its scores by as much as tells a fall from none.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, linear, scaled_dot_product_attention

_LOUD = 48  # Of each layer's 3,072 neurons, so many stay in floating point: a few fire ten times harder.
_HEADROOM = 1.3  # Real pictures go so much further than the made-up ones that set the ranges.

Seen = dict[nn.Module, Tensor]  # The input of each part, a row for each token.


def quantize(tower: Any, pictures: Tensor) -> None:
    """Change a `PictureTower` in place. `pictures` show the ranges of its values."""
    model, seen = tower.model, Seen()
    parts = [part for part in model.encoder.modules() if isinstance(part, nn.Linear)]
    hooks = [
        p.register_forward_pre_hook(lambda p, given: seen.update({p: given[0].flatten(0, 1)})) for p in parts
    ]
    tower(pictures)
    for hook in hooks:
        hook.remove()
    model.encoder.layers = nn.ModuleList(_Layer(layer, seen) for layer in model.encoder.layers)
    model.head.attention = _Pooling(model.head.attention)


class _Product(nn.Module):
    """A 1 by 1 convolution, which OpenVINO runs twice as fast on AVX2 as the same product of matrices."""

    def __init__(self, weight: Tensor, bias: Tensor, inputs: Tensor, least: float | None = None) -> None:
        super().__init__()
        least, most = least or _HEADROOM * float(inputs.min()), _HEADROOM * float(inputs.max())
        self.step = (most - least) / 255
        self.zero = round(-least / self.step)
        self.steps = nn.Buffer(weight.abs().amax(1).clamp(min=1e-9).view(-1, 1, 1, 1) / 127)
        self.weight = nn.Buffer((weight[..., None, None] / self.steps).round().to(torch.int8))
        # Rounding is not even-handed, so its mean error is taken out again.
        error = linear(self._rounded(inputs).mean(0), (self.weight * self.steps).flatten(1))
        self.bias = nn.Buffer(bias + linear(inputs.mean(0), weight) - error)

    def forward(self, picture: Tensor) -> Tensor:
        return conv2d(self._rounded(picture), self.weight.float() * self.steps, self.bias)

    def _rounded(self, values: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(values, self.step, self.zero, 0, 255)


class _Layer(nn.Module):
    def __init__(self, layer: Any, seen: Seen) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.heads, self.activation = attention.num_heads, mlp.activation_fn
        self.norm1, self.norm2 = layer.layer_norm1, layer.layer_norm2
        parts = attention.q_proj, attention.k_proj, attention.v_proj
        weight, bias = torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
        self.qkv = _Product(*_level(self.norm1, weight, bias, seen[attention.q_proj]))
        self.out = _Product(attention.out_proj.weight, attention.out_proj.bias, seen[attention.out_proj])
        weight, bias, inputs = _level(self.norm2, mlp.fc1.weight, mlp.fc1.bias, seen[mlp.fc1])
        loud, quiet = seen[mlp.fc2].amax(0).argsort(descending=True).tensor_split([_LOUD])
        self.up = _Product(weight[quiet], bias[quiet], inputs)
        self.down = _Product(mlp.fc2.weight[:, quiet], mlp.fc2.bias, seen[mlp.fc2][:, quiet], least=-0.18)
        self.loud = nn.ParameterList([weight[loud], bias[loud], mlp.fc2.weight[:, loud]])

    def forward(self, tokens: Tensor, *_: object, **__: object) -> Tensor:
        mixed = _as_tokens(self.qkv(_as_picture(self.norm1(tokens))))
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in mixed.chunk(3, 2)
        )
        heard = scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + _as_tokens(self.out(_as_picture(heard)))
        normed, (up, bias, down) = self.norm2(tokens), self.loud
        tokens = tokens + linear(self.activation(linear(normed, up, bias)), down)
        return tokens + _as_tokens(self.down(self.activation(self.up(_as_picture(normed)))))


class _Pooling(nn.Module):
    """Attention with one query, in the order of work that needs no key or value for each token."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.attention = attention

    def forward(self, probe: Tensor, tokens: Tensor, *_: object, **__: object) -> tuple[Tensor]:
        heads, width = self.attention.num_heads, self.attention.head_dim
        to_query, to_key, to_value = self.attention.in_proj_weight.view(3, heads, width, -1)
        query_bias, _key_bias, value_bias = self.attention.in_proj_bias.view(3, heads, width)
        query = (to_query @ probe[0, 0] + query_bias) / width**0.5
        shares = ((query[:, None] @ to_key)[:, 0] @ tokens.transpose(1, 2)).softmax(-1)
        values = ((shares @ tokens)[:, :, None] @ to_value.transpose(1, 2))[:, :, 0] + value_bias
        return (self.attention.out_proj(values.flatten(1))[:, None],)


def _as_picture(tokens: Tensor) -> Tensor:
    return tokens.unsqueeze(1).permute(0, 3, 1, 2)


def _as_tokens(picture: Tensor) -> Tensor:
    return picture.permute(0, 2, 3, 1).squeeze(1)


def _level(norm: Any, weight: Tensor, bias: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A few of a norm's channels would take all 256 steps. Move their size into the weights that follow."""
    middle = inputs.mean(0)
    scale = ((inputs - middle).abs().amax(0) / weight.abs().amax(0).clamp(min=1e-6)).clamp(min=1e-6).sqrt()
    norm.weight.data, norm.bias.data = norm.weight / scale, (norm.bias - middle) / scale
    return weight * scale, bias + weight @ middle, (inputs - middle) / scale
