"""Audio files. libsndfile reads their headers, and their bytes are kept as they are."""

import io
import re
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.sources.faults import RecordError
from shardsmith.sources.kinds.media import MediaKind
from shardsmith.sources.registry import register

_CURE = "Download it again or remove it"
_PAGE = re.compile(rb"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_SIZE = re.compile(r"^ *(data|SSND|Data Size|RIFF|RIFX|riff|Riff size|FORM) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
"""How libsndfile logs a size that the file does not have, before it goes on with what is there."""
_UNKNOWN_SIZES = range(0x7F000000, 0x80000100), range(0xFFFFFF00, 1 << 32), range(1 << 62, 1 << 64)
"""What programs put in a header when they write to a pipe."""
_UNKNOWN_FRAMES = 1 << 62
_SLACK = 256
"""Some writers count a header or a tag too many in the size of the whole file."""


@register("audio")
class Audio(MediaKind):
    title = "audio"
    noun = "an audio file"
    suffixes = "wav", "flac", "mp3", "ogg", "oga", "opus", "aif", "aiff", "aifc", "au", "caf", "w64", "rf64", "sph"
    extra_columns = ("duration", "float64"), ("sample_rate", "int64")

    def examine(self, content: bytes) -> tuple[float | None, int]:
        soundfile = _library()
        try:
            with soundfile.SoundFile(_Bytes(content)) as sound:
                if _is_cut_short(sound, content):
                    raise RecordError("the audio is cut short", _CURE)
                if not sound.frames:
                    raise RecordError("the audio has no samples", _CURE)
                return sound.frames / sound.samplerate if sound.frames < _UNKNOWN_FRAMES else None, sound.samplerate
        except soundfile.LibsndfileError as error:
            if _PAGE.match(content):
                raise RecordError("the audio is a web page: the download has failed", _CURE) from None
            problem = "the audio is damaged, or in a format that libsndfile does not read"
            raise RecordError(f"{problem} (its error {error.code})", "Convert it or remove it") from None


class _Bytes(io.BytesIO):
    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        """A damaged header may lead before the start, and an error raised within libsndfile would only be printed."""
        return super().seek(offset if whence else max(0, offset), whence)


def _library() -> Any:
    try:
        import soundfile
    except (ImportError, OSError) as error:  # Its wheels bring libsndfile along, but only for the usual platforms.
        raise ShardsmithError(f"Audio is read with soundfile and libsndfile ({error}). Install both.") from None
    return soundfile


def _is_cut_short(sound: Any, content: bytes) -> bool:
    """libsndfile opens most truncated files without an error, and each format shows the loss in its own way."""
    if sound.format == "FLAC":
        return 0 < sound.frames < _UNKNOWN_FRAMES and not _has_last_frame(sound)
    if sound.format == "OGG":
        return _ends_within_a_page(content)
    if sound.format == "MP3":
        return len(content) + _SLACK < _stated_mp3_size(content)
    if sound.format == "NIST":
        stated = re.search(rb"sample_count -i (\d+)", content[:1024])
        return bool(stated and sound.frames < int(stated[1]))
    return any(
        int(stated) - int(found) > (1 if chunk in ("data", "SSND", "Data Size") else _SLACK)
        for chunk, stated, found in _SIZE.findall(sound.extra_info)
        if not any(int(stated) in sizes for sizes in _UNKNOWN_SIZES)
    )


def _has_last_frame(sound: Any) -> bool:
    try:
        sound.seek(sound.frames - 1)
        return bool(len(sound.read(1, "int16")))
    except _library().LibsndfileError:
        return False


def _ends_within_a_page(ogg: bytes) -> bool:
    table = ogg.rfind(b"OggS\0") + 27
    if table > len(ogg):
        return True
    body = table + ogg[table - 1]
    return body + sum(ogg[table:body]) > len(ogg)


def _stated_mp3_size(mp3: bytes) -> int:
    """Return the size by the Xing header in the first frame, or 0 if there is none."""
    start = 10 + sum(byte << 7 * place for place, byte in enumerate(mp3[9:5:-1])) if mp3.startswith(b"ID3") else 0
    header = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})", mp3[start : start + 64], re.DOTALL)
    return int.from_bytes(header[1]) if header else 0
