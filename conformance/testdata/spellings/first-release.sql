-- The statements with which hudisql's first release made first-release.zip.
SET time_zone = 'Asia/Tokyo';

CREATE TABLE moment (id INT, v STRING, p TIMESTAMP) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id,p');
INSERT INTO moment VALUES (1, 'old', TIMESTAMP '2024-07-05 06:00:00.5Z');

CREATE TABLE wall_clock (id INT, v STRING, p TIMESTAMP_NTZ) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id,p',
  'hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled'='true');
INSERT INTO wall_clock VALUES (1, 'old', TIMESTAMP_NTZ '2024-07-05 06:00:00');

CREATE TABLE quarter (id INT, v STRING, p DATE) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.table.keygenerator.class'='org.apache.hudi.keygen.TimestampBasedKeyGenerator',
  'hoodie.keygen.timebased.timestamp.type'='SCALAR', 'hoodie.keygen.timebased.timestamp.scalar.time.unit'='days',
  'hoodie.keygen.timebased.output.dateformat'='yyyy/Q', 'hoodie.keygen.timebased.timezone'='America/Denver');
INSERT INTO quarter VALUES (1, 'old', DATE '2024-07-01');

CREATE TABLE unencoded (id INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.datasource.write.partitionpath.urlencode'='false');
INSERT INTO unencoded VALUES (1, 'old', 'a'), (2, 'old', 'a/b');

CREATE TABLE colon (id INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.datasource.write.partitionpath.urlencode'='false');
INSERT INTO colon VALUES (1, 'old', '10:30');

CREATE TABLE slashed (id INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.datasource.write.slash.separated.date.partitioning'='true');
INSERT INTO slashed VALUES (1, 'old', '2026-02-03');

CREATE TABLE buckets (id STRING, v STRING) USING hudi TBLPROPERTIES (type='mor', primaryKey='id',
  'hoodie.table.version'='6', 'hoodie.index.type'='BUCKET', 'hoodie.bucket.index.num.buckets'='5');
INSERT INTO buckets VALUES ('urn:tree:7', 'old');

CREATE TABLE streamer_names (id INT, v STRING, p BIGINT) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.table.keygenerator.class'='org.apache.hudi.keygen.TimestampBasedKeyGenerator',
  'hoodie.keygen.timebased.timestamp.type'='UNIX_TIMESTAMP', 'hoodie.keygen.timebased.output.dateformat'='yyyyMMddHH',
  'hoodie.keygen.timebased.output.timezone'='UTC', 'hoodie.deltastreamer.keygen.timebased.timezone'='Asia/Tokyo');
INSERT INTO streamer_names VALUES (1, 'old', 0);

CREATE TABLE only_folders (id INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.datasource.write.slash.separated.date.partitioning'='true',
  'hoodie.datasource.write.partitionpath.urlencode'='false', 'hoodie.datasource.write.drop.partition.columns'='true');
INSERT INTO only_folders VALUES (1, 'old', 'a/b');

CREATE TABLE by_session (id INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (primaryKey='id',
  'hoodie.table.keygenerator.class'='org.apache.hudi.keygen.TimestampBasedKeyGenerator',
  'hoodie.keygen.timebased.timestamp.type'='DATE_STRING', 'hoodie.keygen.timebased.output.dateformat'='yyyyMM');
SET hoodie.keygen.timebased.input.dateformat = 'dd.MM.yyyy';
INSERT INTO by_session VALUES (1, 'old', '03.02.2026');
INSERT INTO by_session VALUES (1, 'old', '03.02.2026');
