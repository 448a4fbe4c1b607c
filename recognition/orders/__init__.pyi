from .counting import check_order as check_order
from .directory import Directory as Directory, Entry as Entry
from .doubts import Doubt as Doubt
from .overlaps import Memo as Memo, Overlap as Overlap, Place as Place, find_overlaps as find_overlaps
from .photos import CUT_SHORT as CUT_SHORT, Check as Check, Photo as Photo, Sighting as Sighting
from .pieces import Piece as Piece
from .quantities import MAX_QUANTITY as MAX_QUANTITY, Order as Order, checked as checked
from .reading import (
    SHEET_SUFFIXES as SHEET_SUFFIXES,
    parse_order as parse_order,
    read_order as read_order,
)
from .sheets import parts_of as parts_of
from .tallies import Line as Line, Tally as Tally
