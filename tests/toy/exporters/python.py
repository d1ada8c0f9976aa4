def export(model, *, name="mean"):
    return f"def {name}(label):\n    return {model.by_label!r}.get(label, {model.overall!r})\n"
