from pathlib import Path


def jobs():
    return {"nothing": Path("warmed").touch}
