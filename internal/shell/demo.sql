-- ==== Copy-on-write: every write rewrites a base file.

CREATE TABLE orders_cow (order_id STRING, status STRING, amount DECIMAL(10,2), ts BIGINT, dt STRING)
USING hudi PARTITIONED BY (dt) TBLPROPERTIES (type='cow', primaryKey='order_id', preCombineField='ts');

-- Three orders arrive.
INSERT INTO orders_cow VALUES
  ('2001', 'CREATED', 120.50, 1, '2025-07-17'),
  ('2002', 'CREATED', 80.00, 1, '2025-07-17'),
  ('2003', 'CREATED', 45.90, 1, '2025-07-17');

-- One is added, and then one is paid: INSERT upserts by key.
INSERT INTO orders_cow VALUES ('2004', 'CREATED', 60.00, 2, '2025-07-17');
INSERT INTO orders_cow VALUES ('2001', 'PAID', 120.50, 3, '2025-07-17');
SHOW COMMITS FROM orders_cow;

-- The snapshot is the latest state.
SELECT * FROM orders_cow ORDER BY order_id;

-- Read-optimized reads base files only, which here is the same.
SELECT /*+ query_type(read_optimized) */ * FROM orders_cow ORDER BY order_id;

-- Incremental gives the rows that changed after the first commit.
SELECT /*+ query_type(incremental) begin('{first}') */ * FROM orders_cow ORDER BY order_id;

-- Time travel goes back to that commit.
SELECT * FROM orders_cow TIMESTAMP AS OF '{first}' ORDER BY order_id;

-- There are no logs to compact, so every read stays as it was.
CALL run_compaction(op => 'run', table => 'orders_cow');
SELECT * FROM orders_cow ORDER BY order_id;
SELECT /*+ query_type(read_optimized) */ * FROM orders_cow ORDER BY order_id;
SELECT /*+ query_type(incremental) begin('{first}') */ * FROM orders_cow ORDER BY order_id;

-- ==== Merge-on-read: an update goes to a log, and reads merge it.

CREATE TABLE orders_mor (order_id STRING, status STRING, amount DECIMAL(10,2), ts BIGINT, dt STRING)
USING hudi PARTITIONED BY (dt) TBLPROPERTIES (type='mor', primaryKey='order_id', preCombineField='ts');

-- Three orders arrive.
INSERT INTO orders_mor VALUES
  ('2001', 'CREATED', 120.50, 1, '2025-07-17'),
  ('2002', 'CREATED', 80.00, 1, '2025-07-17'),
  ('2003', 'CREATED', 45.90, 1, '2025-07-17');

-- One is added, and then one is paid: INSERT upserts by key.
INSERT INTO orders_mor VALUES ('2004', 'CREATED', 60.00, 2, '2025-07-17');
INSERT INTO orders_mor VALUES ('2001', 'PAID', 120.50, 3, '2025-07-17');
SHOW COMMITS FROM orders_mor;

-- The snapshot is the latest state.
SELECT * FROM orders_mor ORDER BY order_id;

-- Read-optimized reads base files only, so it misses the payment.
SELECT /*+ query_type(read_optimized) */ * FROM orders_mor ORDER BY order_id;

-- Incremental gives the rows that changed after the first commit.
SELECT /*+ query_type(incremental) begin('{first}') */ * FROM orders_mor ORDER BY order_id;

-- Time travel goes back to that commit.
SELECT * FROM orders_mor TIMESTAMP AS OF '{first}' ORDER BY order_id;

-- Compaction folds the log into a new base file. Read-optimized catches up, and no row counts as changed.
CALL run_compaction(op => 'run', table => 'orders_mor');
SELECT * FROM orders_mor ORDER BY order_id;
SELECT /*+ query_type(read_optimized) */ * FROM orders_mor ORDER BY order_id;
SELECT /*+ query_type(incremental) begin('{first}') */ * FROM orders_mor ORDER BY order_id;

-- ==== Written FULL, a table keeps every change with its row kind.

CREATE TABLE changes_full (id INT, v STRING, ts BIGINT)
USING hudi TBLPROPERTIES (type='mor', primaryKey='id', preCombineField='ts', 'changelog.enabled'='true');
INSERT INTO changes_full (_row_kind, id, v, ts) VALUES ('+I', 1, 'a', 1), ('-U', 1, 'a', 1), ('+U', 1, 'b', 2);

-- changelog(full) gives each change as written.
SELECT /*+ changelog(full) */ * FROM changes_full;

-- changelog(upsert) gives the last change of each key.
SELECT /*+ changelog(upsert) */ * FROM changes_full;

-- A delete keeps its row.
DELETE FROM changes_full WHERE id = 1;
SELECT /*+ changelog(full) */ * FROM changes_full;
SELECT /*+ changelog(upsert) */ * FROM changes_full;

-- ==== Written UPSERT, the default, it drops -U and keeps only the key of a delete.

CREATE TABLE changes_upsert (id INT, v STRING, ts BIGINT)
USING hudi TBLPROPERTIES (type='mor', primaryKey='id', preCombineField='ts');
INSERT INTO changes_upsert (_row_kind, id, v, ts) VALUES ('+I', 1, 'a', 1), ('-U', 1, 'a', 1), ('+U', 1, 'b', 2);

-- changelog(full) is refused, since those changes were never stored.
SELECT /*+ changelog(full) */ * FROM changes_upsert;

-- changelog(upsert) gives the last change of each key. No kind is stored, and the default is INSERT.
SELECT /*+ changelog(upsert) */ * FROM changes_upsert;

-- A delete has a null payload, which reads as -D with the key alone.
DELETE FROM changes_upsert WHERE id = 1;
SELECT /*+ changelog(upsert) */ * FROM changes_upsert;
