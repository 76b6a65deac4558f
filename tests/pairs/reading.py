def texts(frame):
    return frame[["original", "counterfactual"]].values.tolist()


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
