from .coco import coco_shape as coco_shape
from .edges import edge_map as edge_map
from .thumbnails import (
    THUMBNAIL_SIDE as THUMBNAIL_SIDE,
    in_thumbnail as in_thumbnail,
    model_from_thumbnail as model_from_thumbnail,
    picture_placing as picture_placing,
    rough_rings as rough_rings,
    thumbnail_rings as thumbnail_rings,
)
