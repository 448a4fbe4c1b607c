"""The pretrained segmenter SAM 2.1 (Ravi et al., 2024), for still images, in numpy: its runtimes are far larger."""
