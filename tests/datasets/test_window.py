import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vtspot.datasets.transforms import RandomWindow
from vtspot.geometry.polygons import rectangle


@given(st.integers(0, 1000))
def test_polygon_stays_on_its_pixels(seed):
    np.random.seed(seed)
    image = np.zeros((300, 400, 3), np.uint8)
    image[140:150, 190:210, 0] = 255
    frame = {"img": image, "gt_polygons": [rectangle(190, 140, 210, 150).ravel()]}
    frame = RandomWindow(side=192, scales=(1, 1.5), on_text=1)(frame)
    moments = cv2.moments(frame["img"][..., 0] - frame["img"][..., 1])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert np.abs(frame["gt_polygons"][0].reshape(-1, 2).mean(axis=0) - centre).max() < 0.1
