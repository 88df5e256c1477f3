"""Polygons and their overlaps.

A polygon is a float32 array (K, 2) of x, y pixels in the upright frame, clockwise from the
text's top left. Where K is even, the first half runs along the top in reading direction and
the second half back along the bottom::

    0 ---- 1 ---- 2
    |   t e x t   |
    5 ---- 4 ---- 3

Angles are clockwise radians, as on a screen whose y axis points down.
"""
