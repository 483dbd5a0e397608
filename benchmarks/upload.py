"""An upload through HTTP against pandas: `python -m benchmarks.upload [DATA_FOLDER] [--rows 100000]`.

The upload sends, hashes, reads, describes and durably stores a file. pandas reads the same bytes from
memory and describes the columns; its time for reading alone is given too. DATA_FOLDER holds UCI Adult as
adult-train.csv.
"""

import argparse
import gzip
import io
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.measure import best_seconds, report
from tests.support.live import live_server

Reader = Callable[[io.BytesIO], pd.DataFrame]

FEATURES = 384
RANDOM = np.random.default_rng(0)


def upload_seconds(client: httpx.Client, content: bytes, repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = client.post("/v1/datasets", content=pieces(content)).raise_for_status()
        seconds.append(time.perf_counter() - start)
        client.delete(answer.headers["location"])  # or the next upload would find it stored
    return min(seconds)


def pieces(content: bytes) -> list[bytes]:
    return [content[start : start + 2**20] for start in range(0, len(content), 2**20)]


def compare(client: httpx.Client, name: str, content: bytes, read: Reader, repeats: int = 5) -> float:
    ours = upload_seconds(client, content, repeats)
    frames = []
    reading = best_seconds(lambda: frames.append(read(io.BytesIO(content))), repeats)
    theirs = reading + best_seconds(lambda: describe(frames[0]), repeats)
    detail = (
        f"{len(content) / 1e6:.3g} MB in {ours:.3f} s; pandas {theirs:.3f} s, {reading:.3f} s of it reading"
    )
    report(f"pandas / upload: {name}", theirs / ours, detail)
    return ours


def describe(frame: pd.DataFrame) -> object:
    """No more than the upload's answer holds."""
    numbers = frame.select_dtypes("number")
    counts = [frame[name].value_counts() for name in frame.columns.difference(numbers.columns)]
    return frame.isna().sum(), numbers.min(), numbers.max(), counts


def written(write: Callable[[io.BytesIO], object]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def to_csv(frame: pd.DataFrame) -> bytes:
    return written(lambda file: pyarrow.csv.write_csv(pa.Table.from_pandas(frame), file))


def customers(rows: int) -> pd.DataFrame:
    numbers = {f"amount {index}": RANDOM.lognormal(5, 2, rows).round(2) for index in range(5)}
    words = {
        f"group {index}": RANDOM.choice([f"kind {n}" for n in range(3 + 9 * index)], rows)
        for index in range(5)
    }
    return pd.DataFrame(numbers | words).mask(RANDOM.random((rows, 10)) < 0.02)


def tables(client: httpx.Client) -> None:
    frame = customers(50_000)
    small = compare(client, "50,000 mixed rows, CSV", to_csv(frame), pd.read_csv)
    large = compare(client, "500,000 mixed rows, CSV", to_csv(customers(500_000)), pd.read_csv, 3)
    report("upload time at ten times the rows", large / small, at_most=10)
    european = frame.to_csv(index=False, sep=";", decimal=",").encode()
    compare(client, "decimal commas", european, lambda file: pd.read_csv(file, sep=";", decimal=","))
    compare(client, "gzip", gzip.compress(to_csv(frame)), lambda file: pd.read_csv(file, compression="gzip"))
    named = frame.assign(name=[f"customer {number:x}" for number in RANDOM.permutation(len(frame))])
    compare(client, "50,000 distinct texts", to_csv(named), pd.read_csv)
    workbook = written(lambda file: frame[:20_000].to_excel(file, index=False))
    compare(client, "20,000 mixed rows, xlsx", workbook, pd.read_excel, 2)


def embeddings(client: httpx.Client, rows: int) -> None:
    matrix, labels = RANDOM.normal(size=(rows, FEATURES)).astype(np.float32), RANDOM.integers(2, size=rows)
    frame = pd.DataFrame(matrix).add_prefix("x").assign(y=labels)
    name = f"{rows:,} rows of {FEATURES} features"
    npz = written(lambda file: np.savez(file, X=matrix, y=labels))
    compare(client, f"{name}, .npz", npz, lambda file: pd.DataFrame(np.load(file)["X"]), 2)
    compare(client, f"{name}, Parquet", frame.to_parquet(), pd.read_parquet, 2)
    compare(client, f"{name}, CSV", text := to_csv(frame), pd.read_csv, 2)
    longest_wait(client, text)
    sparse = (
        written(lambda file: dump_svmlight_file(matrix[: rows // 100], labels[: rows // 100], file)) * 100
    )
    compare(
        client,
        f"{name}, LIBSVM (read by scikit-learn)",
        sparse,
        lambda file: pd.DataFrame(load_svmlight_file(file)[0].toarray()),
        1,
    )


def longest_wait(client: httpx.Client, content: bytes) -> None:
    waits = []
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(upload_seconds, client, content, 1)
        while not upload.done():
            waits.append(best_seconds(lambda: client.get("/healthz").raise_for_status(), 1))
            time.sleep(0.01)
    detail = f"median {np.median(waits) * 1000:.1f} ms, longest {max(waits) * 1000:.0f} ms"
    report("another caller's longest wait / that upload's time", max(waits) / upload.result(), detail)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=100_000, help="of the embeddings")
    arguments = parser.parse_args()
    with live_server(workers=0) as server:
        if arguments.data_folder:
            compare(
                server.client,
                "adult",
                (arguments.data_folder / "adult-train.csv").read_bytes(),
                lambda file: pd.read_csv(file, header=None, skipinitialspace=True, na_values="?"),
            )
        tables(server.client)
        embeddings(server.client, arguments.rows)


if __name__ == "__main__":
    main()
