from .database import Database as Database
from .figures import (
    GALLERY_VIEWS as GALLERY_VIEWS,
    back_projections as back_projections,
    galleries as galleries,
    hierarchy_figure as hierarchy_figure,
    scale_space_figure as scale_space_figure,
)
from .recognizers import SIZES as SIZES
from .settings import DEFAULT as DEFAULT, PAPER as PAPER
