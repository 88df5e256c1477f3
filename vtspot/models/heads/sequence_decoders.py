"""Decoders from the pooled features of N words, (N, C, rows, columns), to their characters.

Each returns logits (N, steps, classes), and has the attribute `steps`.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vtspot.models.layers.character_table import CharacterTable
from vtspot.models.layers.convolutions import Residual, build_conv
from vtspot.models.ops.device import copy_to_device
from vtspot.ocr.alphabet import Alphabet
from vtspot.registry import MODELS

# Decoding steps between two tests whether all words have ended. Each test synchronizes a GPU.
GPU_END_CHECK_INTERVAL = 12


@MODELS.register_module()
class CTCDecoder(nn.Module):
    """The head of TransDETR's released models: a bidirectional LSTM with a step per column."""

    def __init__(self, channels: int, bins: tuple[int, int], alphabet: Alphabet) -> None:
        super().__init__()
        rows, self.steps = bins
        self.halve = build_conv(channels, channels, stride=(2, 1))
        self.collapse = nn.Conv2d(channels, channels, ((rows + 1) // 2, 1), bias=False)
        self.lstm = nn.LSTM(channels, channels, batch_first=True, bidirectional=True)
        self.classifier = CharacterTable(2 * channels, alphabet)

    def forward(self, features: Tensor, words: list[list[int]] | None = None) -> Tensor:
        columns = self.collapse(self.halve(features))[:, :, 0].transpose(1, 2)
        return self.classifier(_run_lstm_in_fp32(self.lstm, columns)[0])


@MODELS.register_module()
class ConvDecoder(nn.Module):
    """The nano models' head for CTC: convolutions along the text, with a step per column."""

    def __init__(
        self, channels: int, bins: tuple[int, int], alphabet: Alphabet, width: int = 160
    ) -> None:
        super().__init__()
        self.bins, (rows, self.steps) = (bins[0], bins[1]), bins
        self.columns = nn.Sequential(
            build_conv(channels, width, (rows, 1), padding=0),
            *(
                Residual(build_conv(width, width, (1, 3), (0, gap), dilation=gap))
                for gap in (1, 2, 1)
            ),
            nn.Conv2d(width, channels, 1),
        )
        self.classifier = CharacterTable(channels, alphabet)

    def extract_features(self, features: Tensor) -> Tensor:
        """Return (N, steps, C), from which the classifier reads."""
        columns = self.columns(features)[:, :, 0].transpose(1, 2)
        return F.layer_norm(columns, [self.classifier.in_features])

    def forward(self, features: Tensor, words: list[list[int]] | None = None) -> Tensor:
        return self.classifier(self.extract_features(features))

    def adapt_state_dict(self, weights: dict[str, Tensor], prefix: str) -> list[str]:
        """Rename the reader's weights of an :class:`OutlinePretrainer`."""
        for name in [name for name in weights if name.startswith("reader.")]:
            weights[prefix + name.removeprefix("reader.")] = weights.pop(name)
        return []


@MODELS.register_module()
class AttentionDecoder(nn.Module):
    """The paper's head: a starter, two LSTM layers, and multi-head attention to the features.

    It decodes up to `max_length` characters autoregressively, and then a blank.
    """

    def __init__(
        self,
        channels: int,
        bins: tuple[int, int],
        alphabet: Alphabet,
        max_length: int = 32,
        num_heads: int = 8,
    ) -> None:
        super().__init__()
        self.steps, self.num_heads, self.blank = max_length + 1, num_heads, alphabet.blank
        self.context = build_conv(channels, channels)
        # A position embedding: attention must proceed from left to right.
        self.places = nn.Parameter(torch.randn(bins[0] * bins[1], channels) / 2)
        self.starter = nn.Parameter(torch.randn(1, 1, channels))
        self.embedding = CharacterTable(channels, alphabet, bias=False)
        nn.init.normal_(self.embedding.weight)
        self.lstm = nn.LSTM(channels, channels, num_layers=2, batch_first=True)
        self.to_query, self.to_key, self.to_value = (
            nn.Linear(channels, channels) for _ in range(3)
        )
        self.classifier = CharacterTable(2 * channels, alphabet)

    def forward(self, features: Tensor, words: list[list[int]] | None = None) -> Tensor:
        """Decode greedily, or with teacher forcing on the encoded `words`."""
        cells = self.context(features).flatten(2).transpose(1, 2) + self.places
        source = self._split_heads(self.to_key(cells)), self._split_heads(self.to_value(cells))
        symbol = self.starter.expand_as(cells[:, :1])
        if words is not None:
            targets = pad_sequence([torch.tensor(word) for word in words], batch_first=True)
            targets = copy_to_device(targets, cells.device)
            symbols = torch.cat([symbol, F.embedding(targets, self.embedding.weight)], 1)
            return self._decode_steps(symbols, None, *source)[0]
        state, ended = None, torch.zeros_like(symbol[..., :1], dtype=torch.bool)
        outputs: list[Tensor] = []
        check_interval = 1 if cells.is_cpu else GPU_END_CHECK_INTERVAL
        for step in range(1, self.steps + 1):
            logits, state = self._decode_steps(symbol, state, *source)
            # Repeat the logits of a word's final blank.
            outputs.append(torch.where(ended, outputs[-1], logits) if outputs else logits)
            best = outputs[-1].argmax(2)
            symbol, ended = F.embedding(best, self.embedding.weight), best[..., None] == self.blank
            if step % check_interval == 0 and not torch.jit.is_tracing() and ended.all():
                break
        return torch.cat(outputs, 1)

    def _decode_steps(self, symbols: Tensor, state: object, keys: Tensor, values: Tensor) -> tuple:
        hidden, state = _run_lstm_in_fp32(self.lstm, symbols, state)
        attended = F.scaled_dot_product_attention(
            self._split_heads(self.to_query(hidden)), keys, values
        )
        return self.classifier(torch.cat([hidden, attended.transpose(1, 2).flatten(2)], 2)), state

    def _split_heads(self, tokens: Tensor) -> Tensor:
        return tokens.reshape(*tokens.shape[:2], self.num_heads, -1).transpose(1, 2)


def _run_lstm_in_fp32(lstm: nn.LSTM, inputs: Tensor, state: object = None) -> tuple:
    """oneDNN has no bf16 LSTM for some CPUs, and these are too small to gain from one."""
    with torch.autocast(inputs.device.type, enabled=False):
        return lstm(inputs.float(), state)
