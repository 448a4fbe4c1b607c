from .recording import Recorder as Recorder, draw_update as draw_update
from .records import Event as Event, Piece as Piece, PieceInView as PieceInView, Update as Update
from .streams import Stream as Stream
from .tracker import Tracker as Tracker
from .videos import Frame as Frame, Video as Video, VideoFile as VideoFile
from .watching import track_video as track_video
