"""Operators for which those of mmcv and torch are missing, slow or synchronizing."""
