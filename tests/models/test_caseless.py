import numpy as np
import pytest
import torch

from vtspot.datasets.caseless import CaselessText
from vtspot.models.losses.caseless import fold_case
from vtspot.models.losses.text import CTCTextLoss, PaddedTextLoss
from vtspot.ocr.alphabet import Alphabet


@pytest.mark.parametrize("loss", [CTCTextLoss(), PaddedTextLoss()])
@pytest.mark.parametrize(
    ("text", "probability"),
    [("a", 0.4), ("A", 0.3), (CaselessText("a"), 0.7), (CaselessText("A"), 0.7)],
)
def test_only_caseless_labels_accept_both_cases(loss, text, probability):
    # The classes are a, A, 1, unknown and blank. The second word is always cased.
    logits = torch.tensor([0.4, 0.3, 0.1, 0.1, 0.1]).log().expand(2, 1, 5)
    _, words = loss.encode_texts([text, "A"], Alphabet("aA1"), steps=1)
    assert loss(logits, words).item() == pytest.approx(-np.log(probability * 0.3), abs=1e-5)


def test_letters_without_a_capital_in_the_alphabet_are_not_folded():
    assert fold_case("aßù1é", "aASßù1éÉ") == "Aßù1É"
