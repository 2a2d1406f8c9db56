-- Builds the warehouse that TestStoredFormats opens: hudisql DIR -f build.sql
SET hoodie.keep.min.commits = 2;
SET hoodie.keep.max.commits = 3;
SET hoodie.clean.automatic = false;
CREATE DATABASE shop;

CREATE TABLE cow6 (id INT, v STRING, xs ARRAY<DECIMAL(5,2)>, ts BIGINT, p STRING) PARTITIONED BY (p)
TBLPROPERTIES (primaryKey='id', preCombineField='ts', type='cow', hoodie.table.version=6);
INSERT INTO cow6 VALUES (1, 'a', array(1.5), 1, 'x/y'), (2, 'b', NULL, 1, 'x/y'), (3, 'c', NULL, 1, 'z');
UPDATE cow6 SET v = 'A', ts = 2 WHERE id = 1;
CALL run_compaction('run', 'cow6');
ALTER TABLE cow6 ADD COLUMN day DATE;
INSERT INTO cow6 (id, v, xs, ts, p, day) VALUES (3, 'C', NULL, 2, 'z', DATE '2025-07-17');
DELETE FROM cow6 WHERE id = 2;

CREATE TABLE mor6 (id INT, v STRING, xs ARRAY<DECIMAL(5,2)>, ts BIGINT, p STRING) PARTITIONED BY (p)
TBLPROPERTIES (primaryKey='id', preCombineField='ts', type='mor', hoodie.table.version=6);
INSERT INTO mor6 VALUES (1, 'a', array(1.5), 1, 'x/y'), (2, 'b', NULL, 1, 'x/y'), (3, 'c', NULL, 1, 'z');
UPDATE mor6 SET v = 'A', ts = 2 WHERE id = 1;
CALL run_compaction('run', 'mor6');
ALTER TABLE mor6 ADD COLUMN day DATE;
INSERT INTO mor6 (id, v, xs, ts, p, day) VALUES (3, 'C', NULL, 2, 'z', DATE '2025-07-17');
DELETE FROM mor6 WHERE id = 2;

CREATE TABLE mor8 (id INT, v STRING, xs ARRAY<DECIMAL(5,2)>, ts BIGINT, p STRING) PARTITIONED BY (p)
TBLPROPERTIES (primaryKey='id', preCombineField='ts', type='mor', hoodie.table.version=8);
INSERT INTO mor8 VALUES (1, 'a', array(1.5), 1, 'x/y'), (2, 'b', NULL, 1, 'x/y'), (3, 'c', NULL, 1, 'z');
UPDATE mor8 SET v = 'A', ts = 2 WHERE id = 1;
CALL run_compaction('run', 'mor8');
ALTER TABLE mor8 ADD COLUMN day DATE;
INSERT INTO mor8 VALUES (3, 'C', NULL, 2, 'z', DATE '2025-07-17');
DELETE FROM mor8 WHERE id = 2;

CREATE TABLE shop.full9 (id INT, v STRING, xs ARRAY<DECIMAL(5,2)>, ts BIGINT, p STRING) PARTITIONED BY (p)
TBLPROPERTIES (primaryKey='id', preCombineField='ts', changelog.enabled=true, hoodie.table.version=9);
INSERT INTO shop.full9 VALUES (1, 'a', array(1.5), 1, 'x/y'), (2, 'b', NULL, 1, 'x/y'), (3, 'c', NULL, 1, 'z');
UPDATE shop.full9 SET v = 'A', ts = 2 WHERE id = 1;
CALL run_compaction('run', 'shop.full9');
ALTER TABLE shop.full9 ADD COLUMN day DATE;
INSERT INTO shop.full9 VALUES (3, 'C', NULL, 2, 'z', DATE '2025-07-17');
DELETE FROM shop.full9 WHERE id = 2;

USE shop;
SET time_zone = '+08:00';
CREATE VIEW history AS SELECT /*+ changelog(full) */ _row_kind, v, TIMESTAMP '2025-07-17' AS at FROM full9 WHERE id = 2;
USE default;
CREATE VIEW kinds (kind COMMENT '+I or -D') COMMENT 'of id 2' AS SELECT _row_kind FROM shop.history;

CREATE TABLE altered (id INT, v STRING, gone STRING, n INT) TBLPROPERTIES (primaryKey='id', type='mor');
INSERT INTO altered VALUES (1, 'a', 'old', 1), (2, 'b', 'old', 2);
UPDATE altered SET v = 'B' WHERE id = 2;
ALTER TABLE altered RENAME COLUMN v TO name;
ALTER TABLE altered DROP COLUMN gone;
ALTER TABLE altered ADD COLUMN gone STRING, ALTER COLUMN n TYPE BIGINT;
INSERT INTO altered VALUES (3, 'c', 3, 'new');

CREATE TABLE audited (id INT, v STRING) TBLPROPERTIES (primaryKey='id', hoodie.table.cdc.enabled=true);
INSERT INTO audited VALUES (1, 'a'), (2, 'b');
UPDATE audited SET v = 'A' WHERE id = 1;
DELETE FROM audited WHERE id = 2;

-- A relative location moves with the warehouse.
CREATE TABLE attached (id INT, v STRING) LOCATION '.elsewhere/kept' TBLPROPERTIES (primaryKey='id', type='mor', hoodie.table.version=9);
INSERT INTO attached VALUES (1, 'a'), (2, 'b');
UPDATE attached SET v = 'B' WHERE id = 2;

CREATE TABLE moving (id INT PRIMARY KEY, p STRING, note VARCHAR(3)) PARTITIONED BY (p) TBLPROPERTIES (hoodie.clean.automatic=false);
INSERT INTO moving VALUES (1, 'a', NULL);
INSERT INTO moving VALUES (1, 'b', NULL);
TRUNCATE TABLE moving;
INSERT INTO moving VALUES (2, 'a', NULL);
INSERT INTO moving VALUES (3, 'a', NULL);
INSERT INTO moving VALUES (4, 'a', NULL);
INSERT INTO moving VALUES (5, 'a', NULL);
