"""Resolving ``_base_ = 'vtspot::...'`` in every kind of install."""

from collections.abc import Callable

from mmengine.config import Config
from mmengine.config.utils import MODULE2PACKAGE


def register_config_scope(scope: str, get_config_path: Callable[[str], str]) -> None:
    """Make mmengine resolve ``scope::name`` to ``get_config_path(name)``.

    mmengine knows only a fixed table of packages. Its lookup also misses an editable install's
    configs, and needs `pkg_resources`, which the light install lacks.
    """
    find_upstream_base = Config._get_cfg_path

    def find_base(base: str, filename: str) -> tuple[str, str | None]:
        prefix, _, name = base.partition("::")
        if prefix == scope and name:
            return get_config_path(name), scope
        return find_upstream_base(base, filename)

    MODULE2PACKAGE.setdefault(scope, scope)
    Config._get_cfg_path = staticmethod(find_base)
