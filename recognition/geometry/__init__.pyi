from .faces import FACE_KINDS as FACE_KINDS
from .likeness import alike as alike, is_known_by_face as is_known_by_face
from .outlines import Points as Points
from .places import (
    SAME_OBJECT as SAME_OBJECT,
    SAME_POSE as SAME_POSE,
    Rings as Rings,
    as_outline as as_outline,
    bounds_of as bounds_of,
    can_place as can_place,
    centre_of as centre_of,
    circle_around as circle_around,
    covers as covers,
    pair_by_boxes as pair_by_boxes,
    pair_places as pair_places,
)
from .points import (
    PICK as PICK,
    all_points as all_points,
    default_pick as default_pick,
    placed_points as placed_points,
    points_to_json as points_to_json,
    with_points as with_points,
)
from .scales import Scale as Scale
from .zones import (
    ZoneStroke as ZoneStroke,
    brush_zones as brush_zones,
    with_zones as with_zones,
    zone_area as zone_area,
    zone_strokes as zone_strokes,
)
