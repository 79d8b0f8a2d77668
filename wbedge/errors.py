"""Errors that a user can act on. Each message names the cause and the fix."""


class WbedgeError(Exception):
    """Base of every error that wbedge raises on purpose."""


class InputError(WbedgeError, ValueError):
    """A frame, file or option cannot be used as given."""


class OutputError(WbedgeError):
    """A result cannot be written where it was asked for."""


class ModelError(WbedgeError):
    """Weights or a bundle are damaged, too new, or wrong for the job."""


class EngineError(WbedgeError):
    """An inference SDK or its device is missing or failed."""


class CameraError(WbedgeError):
    """A camera cannot be used as asked."""


class CameraLostError(CameraError):
    """A camera is absent, unplugged or silent, and may come back."""


class MissingExtraError(WbedgeError):
    """An optional dependency is needed."""

    @classmethod
    def for_job(cls, job: str, extra: str, cause: ImportError) -> "MissingExtraError":
        return cls(
            f"{job} needs the '{extra}' extra ({cause}). Install it: pip install 'wbedge[{extra}]'"
        )
