from .artefacts import Artefact as Artefact, Training as Training
