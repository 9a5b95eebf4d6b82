"""Audio files of many formats, made in memory."""

import io

import av
import numpy as np
import soundfile
import soxr


def by_libsndfile(samples, container, subtype=None, rate=16000):
    soundfile.write(file := io.BytesIO(), soxr.resample(samples, 16000, rate), rate, subtype, format=container)
    return file.getvalue()


def by_ffmpeg(samples, container, codec, rate=16000, channels=1, picture=None, **options):
    """`picture` names a video codec, for a film or, as PNG, for cover art."""
    layout = ["mono", "stereo"][channels - 1]
    with av.open(file := io.BytesIO(), "w", container, options=options) as output:
        video = picture and output.add_stream(picture, rate=1, width=96, height=96)
        sound = output.add_stream(codec, rate=rate, layout=layout) if codec else None
        if video:
            if picture == "png":
                video.pix_fmt, video.disposition = "rgb24", av.stream.Disposition.attached_pic
            pixels = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
            output.mux([*video.encode(av.VideoFrame.from_ndarray(pixels)), *video.encode(None)])
        if sound:
            planes = np.tile(soxr.resample(samples, 16000, rate), (channels, 1))
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.rate, frame.pts = rate, 0
            output.mux([*sound.encode(frame), *sound.encode(None)])
    return file.getvalue()
