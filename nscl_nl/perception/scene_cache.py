"""Moved to `nscl_nl.evidence.scene_cache`."""

from nscl_nl.evidence.scene_cache import SceneCache

__all__ = ["SceneCache"]
