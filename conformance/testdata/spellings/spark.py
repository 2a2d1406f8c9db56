"""Makes the tables of spark.zip with Hudi 1.0.2. Most are laid out so that a sample of their files misleads.

    python spark.py /tmp/tables | python ../../spark/session.py 1.0.2
"""

import json
import sys

WRITE = "hoodie.datasource.write."
AS_TEXT = {WRITE + "keygenerator.consistent.logical.timestamp.enabled": "true"}


def save(table: str, rows: list[tuple[int, str, int]], options: dict[str, str], zone: str = "UTC") -> None:
    """Writes rows of an id, a time in UTC and a number."""
    values = ", ".join(f"({key}, TIMESTAMP '{seen}Z', {n}, 'spark', 1)" for key, seen, n in rows)
    common = {
        "hoodie.table.name": table,
        "hoodie.metadata.enable": "false",
        "hoodie.table.timeline.timezone": "UTC",
        "hoodie.index.bloom.num_entries": "100",
        WRITE + "precombine.field": "ts",
    }
    request = {
        "sql": f"SELECT * FROM VALUES {values} AS given(id, seen, n, v, ts)",
        "save": f"{sys.argv[1]}/{table}",
        "options": common | options,
        "zone": zone,
    }
    print(json.dumps(request))


def keyed(keys: str, partitions: str) -> dict[str, str]:
    return {WRITE + "recordkey.field": keys, WRITE + "partitionpath.field": partitions}


WINTER = [(n, "2024-01-05 11:00:00", n) for n in range(10)]
SUMMER = "2024-07-05 11:00:00"

save("bulk_then_upsert", WINTER, keyed("id,seen", "n") | {WRITE + "operation": "bulk_insert"})
save("bulk_then_upsert", [(50, SUMMER, 5)], keyed("id,seen", "n") | {"hoodie.parquet.small.file.limit": "0"})
save("bulk_then_upsert", [(90, SUMMER, 9)], keyed("id,seen", "n") | {WRITE + "operation": "bulk_insert"})

save("london", [*WINTER, (5, SUMMER, 5)], keyed("id,seen", "n") | AS_TEXT, "Europe/London")

BY_TIME = keyed("id", "seen") | AS_TEXT | {WRITE + "partitionpath.urlencode": "true"}
save("two_zones", [(n, f"2024-01-1{n} 06:00:00", n) for n in range(9)], BY_TIME)
save("two_zones", [(40, "2024-01-14 07:00:00", 4)], BY_TIME, "Asia/Tokyo")
save("two_zones", [(9, "2024-01-19 06:00:00", 9)], BY_TIME)

# New York's clocks showed 01:30 twice on that day, and a key keeps only milliseconds.
ONLY_LOGS = keyed("id,seen", "") | AS_TEXT | {WRITE + "table.type": "MERGE_ON_READ", "hoodie.index.type": "INMEMORY"}
TWICE = (1, "2024-11-03 06:30:00.123456", 0)
save("only_logs", [TWICE, (2, SUMMER, 0)], ONLY_LOGS, "America/New_York")
save("only_logs", [TWICE], ONLY_LOGS | {WRITE + "operation": "delete"}, "America/New_York")

STAYING = keyed("id", "n") | {
    WRITE + "table.type": "MERGE_ON_READ",
    "hoodie.index.type": "GLOBAL_SIMPLE",
    "hoodie.simple.index.update.partition.path": "false",
}
save("stayed", WINTER[1:3], STAYING)
save("stayed", [(1, SUMMER, 2)], STAYING)
print(json.dumps({"sql": "SELECT id, n FROM loaded", "load": f"{sys.argv[1]}/stayed"}))
