"""Labels whose letter case is unknown. Total-Text has most of its words in capitals."""

from mmcv.transforms import BaseTransform

from vtspot.registry import TRANSFORMS


class CaselessText(str):
    """A label for which the text losses accept each letter in either case."""

    __slots__ = ()


@TRANSFORMS.register_module()
class MarkCaseless(BaseTransform):
    """Make each of an image's ``gt_texts`` a :class:`CaselessText`."""

    def transform(self, results: dict) -> dict:
        results["gt_texts"] = [CaselessText(text) for text in results["gt_texts"]]
        return results
