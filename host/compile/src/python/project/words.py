def split(text: str) -> list[str]:
    return text.split()
