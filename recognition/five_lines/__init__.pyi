from .figures import (
    ANGLE_RANGE as ANGLE_RANGE,
    RING_DEVIATIONS as RING_DEVIATIONS,
    indexing_space as indexing_space,
    view_polygons as view_polygons,
)
