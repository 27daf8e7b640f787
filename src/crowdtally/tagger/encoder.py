"""A pretrained transformer that is fine-tuned to give each token's state. It needs PyTorch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn.utils.rnn import pad_sequence

from crowdtally import notices
from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.errors import InputError
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import span_tokens
from crowdtally.tagger.windows import Window, cut_windows, in_batches

_WINDOW = 192
"""The most pieces that are read together, unless the encoder takes fewer."""
_LONGEST_WORD = 16
_LEARNING_PIECES, _TAGGING_PIECES = 640, 2048
_RATE, _HEAD_RATE = 5e-5, 1e-3
_WARM_UP = 0.1
_MOST_EPOCHS = 20


class _Pieces(NamedTuple):
    """Texts as the encoder's own units.

    Attributes:
        ids: With shape (pieces,).
        offsets: Each token's first piece, and then the number of pieces.
    """

    ids: Ints
    offsets: Ints


class Encoder:
    """A Hugging Face model that classifies tokens, and its tokenizer. It uses a GPU if it can."""

    def __init__(self, source: str, **settings: Any) -> None:
        with _quietly():
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            model, loaded = transformers.AutoModelForTokenClassification.from_pretrained(
                source,
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
                **settings,
            )
        # In both of these cases transformers goes on, with a model that can learn nothing.
        if len(self._tokenizer) <= 2 * len(self._tokenizer.all_special_ids):
            raise ValueError("It has no tokenizer.")
        if any(name.startswith(f"{model.base_model_prefix}.") for name in loaded["missing_keys"]):
            raise ValueError("Some of its weights are missing.")
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        example = self._tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.array(example["special_tokens_mask"]) == 0)
        self._opening = example["input_ids"][: plain[0]]
        self._closing = example["input_ids"][plain[-1] + 1 :]
        # Some encoders keep two positions for themselves.
        longest = getattr(model.config, "max_position_embeddings", 2 * _WINDOW) - 2
        self._size = min(_WINDOW, longest - len(self._opening) - len(self._closing))

    @classmethod
    def pretrained(cls, name: str, labels: Sequence[str], seed: int) -> Self:
        """Take an encoder from the Hugging Face Hub or a folder, and give it a new last layer."""
        states = _state_names(labels)
        try:
            with _seeded(seed):
                return cls(
                    name,
                    id2label=dict(enumerate(states)),
                    label2id={state: number for number, state in enumerate(states)},
                    ignore_mismatched_sizes=True,
                )
        except (ImportError, OSError, SafetensorError, TypeError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"This encoder cannot be loaded: {cause}",
                "Give a name on the Hugging Face Hub, as in google-bert/bert-base-cased, or a "
                "folder with config.json, the weights and the tokenizer.",
                source=name,
            ) from error

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], labels: Sequence[str]) -> Self:
        """Read what `files` gave, or raise `ValueError` if they are damaged."""
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, contents in files.items():
                Path(folder, Path(name).name).write_bytes(contents)
            try:
                encoder = cls(folder, use_safetensors=True)
            except (OSError, RuntimeError, SafetensorError) as error:
                raise ValueError(error) from error
        if list(encoder._model.config.id2label.values()) != _state_names(labels):
            raise ValueError("The encoder has other labels.")
        return encoder

    def files(self) -> dict[str, bytes]:
        """The model's folder, as transformers saves it: JSON, and weights as safetensors."""
        with TemporaryDirectory() as folder, _quietly():
            self._model.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)
            return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}

    def learn(
        self,
        text: TokenizedTexts,
        targets: Floats,
        epochs: int | None,
        seed: int,
        least: tuple[int, int] = (3, 300),
    ) -> None:
        """Fine-tune on each token's state probabilities, with shape (tokens, states).

        Without `epochs`, it makes at `least` so many passes, and takes about so many steps.
        """
        pieces, random = self._pieces(text), np.random.default_rng(seed)
        passes, steps = least
        needed = -(-steps * _LEARNING_PIECES // len(pieces.ids))
        batches: list[list[Window]] = []
        for _ in range(epochs or min(max(passes, needed), _MOST_EPOCHS)):
            windows = list(cut_windows(pieces.offsets, text.bounds, self._size, 0, random))
            epoch = list(in_batches(windows, pieces.offsets, _LEARNING_PIECES))
            batches += [epoch[place] for place in random.permutation(len(epoch))]
        optimiser = self._optimiser()
        schedule = transformers.get_linear_schedule_with_warmup(
            optimiser, int(_WARM_UP * len(batches)), len(batches)
        )
        task = f"Fine-tuning the encoder on the {'CPU' if self._on_cpu else 'GPU'}"
        self._model.train()
        with _seeded(seed), notices.progress(task, len(batches)) as advance:
            for batch in batches:
                tokens, logits = self._read(pieces, batch)
                wanted = torch.from_numpy(targets[tokens]).to(logits.device)
                torch.nn.functional.cross_entropy(logits, wanted).backward()
                torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(1)
        self._model.eval()

    def token_scores(self, text: TokenizedTexts) -> Floats:
        """The log probability of each token's states, with shape (tokens, states)."""
        scores = np.zeros((text.n_tokens, self._model.config.num_labels))
        if text.n_tokens:
            pieces = self._pieces(text)
            windows = list(cut_windows(pieces.offsets, text.bounds, self._size, self._size // 6))
            with torch.inference_mode():
                for batch in in_batches(windows, pieces.offsets, _TAGGING_PIECES):
                    tokens, logits = self._read(pieces, batch)
                    scores[tokens] = logits.log_softmax(-1).cpu().numpy()
        return scores

    @property
    def _on_cpu(self) -> bool:
        return bool(self._model.device.type == "cpu")

    def _optimiser(self) -> torch.optim.Optimizer:
        """The new layer learns fastest. The pieces' own vectors, which are many, stay fixed."""
        self._model.get_input_embeddings().requires_grad_(False)
        body = [weight for weight in self._model.base_model.parameters() if weight.requires_grad]
        old = set(self._model.base_model.parameters())
        head = [weight for weight in self._model.parameters() if weight not in old]
        groups = [{"params": body, "lr": _RATE}, {"params": head, "lr": _HEAD_RATE}]
        return torch.optim.AdamW(groups, fused=True)

    def _pieces(self, text: TokenizedTexts) -> _Pieces:
        """Cut each token by itself, so that every one has a first piece of its own."""
        forms, form = np.unique(2 * text.words + (text.gaps == 1), return_inverse=True)
        spellings = [" " * (code % 2) + text.vocabulary[code // 2] for code in forms.tolist()]
        encoded = self._tokenizer(spellings, add_special_tokens=False, verbose=False)["input_ids"]
        unknown, most = [self._tokenizer.unk_token_id or 0], min(_LONGEST_WORD, self._size // 2)
        encoded = [ids[:most] or unknown for ids in encoded]
        lengths = np.array([len(ids) for ids in encoded])
        ends = np.cumsum(lengths)[form]
        _, places = span_tokens(ends - lengths[form], ends)
        return _Pieces(np.concatenate(encoded)[places], np.cumsum([0, *lengths[form]]))

    def _read(self, pieces: _Pieces, batch: list[Window]) -> tuple[Ints, torch.Tensor]:
        """The tokens that some windows score, and the logits at their first pieces."""
        ids, offsets = pieces
        start, first, after, end = np.array(batch).T
        rows = [
            torch.tensor([*self._opening, *ids[low:high].tolist(), *self._closing])
            for low, high in zip(offsets[start], offsets[end], strict=True)
        ]
        padded = pad_sequence(rows, True, self._tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        device = self._model.device
        logits = self._model(input_ids=padded.to(device), attention_mask=mask.to(device)).logits
        row, tokens = span_tokens(first, after)
        return tokens, logits[row, len(self._opening) + offsets[tokens] - offsets[start[row]]]


def _state_names(labels: Sequence[str]) -> list[str]:
    """The usual names of the states of `Bioes`, in their order."""
    return ["O", *(f"{place}-{label}" for label in labels for place in "BIES")]


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch for the block, and leave the caller's own random numbers as they were."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep transformers from printing its bars, and its notes about the new last layer."""
    logging: Any = transformers.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
