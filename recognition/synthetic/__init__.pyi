from . import clips as clips, shapes as shapes
from .benches import SHEET as SHEET, compose_bench as compose_bench, sized as sized, spoiled as spoiled
from .rehearsing import rehearsal as rehearsal
from .settings import BACKLIT as BACKLIT, Setting as Setting
