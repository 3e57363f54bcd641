BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('01a2f1c6-401c-76e5-ac6c-6c0a481257c8','1',1799352631324,1799352631324,'ordina');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE ordina_alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ordina_alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ordina_alembic_version" VALUES('2');
CREATE TABLE ordina_format (
	version INTEGER NOT NULL
);
INSERT INTO "ordina_format" VALUES(2);
CREATE TABLE ordina_jobs (
	id TEXT NOT NULL, 
	owner TEXT, 
	analysis TEXT, 
	idempotency_key TEXT, 
	fingerprint TEXT, 
	status TEXT, 
	attempts INTEGER NOT NULL, 
	fraction DOUBLE NOT NULL, 
	stage TEXT, 
	best_stress DOUBLE, 
	failure JSON, 
	result_bytes BIGINT, 
	created_at DOUBLE, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	expires_at DOUBLE NOT NULL, owner_key_ids JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "ordina_jobs" VALUES('584d290901b8b2f3a7c3958b34404d8b','anonymous','distances','kept','434063b9df7e74562c1918a337dde453918dd2c247a59d2d1c86a4eea76dd97b','succeeded',1,0.0,'starting',NULL,NULL,3424,1799352640.2179852,1799352640.2990148,1799352640.3610139,11799352640.361013,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('4cc787e2bab34f0de597d219e0b62134','anonymous','nmds',NULL,NULL,'succeeded',1,0.695,'finish',0.15510726031526437,NULL,46848,1799352640.3149872,1799352640.4640107,1799352641.0529838,11799352641.052984,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('9021a3300ba51e0f8a579caf1b458931','anonymous','clusters',NULL,NULL,'failed',1,0.0,NULL,NULL,'{"type": "urn:ordina:problem:invalid-input", "title": "Invalid input", "status": 422, "detail": "Clustering requires a dissimilarity of at least 0 for every pair, but that of rows ''2'' and ''1'' is unknown (1 such in total). Supply the missing values, or remove the affected rows.", "errors": [{"message": "Clustering requires a dissimilarity of at least 0 for every pair, but that of rows ''2'' and ''1'' is unknown (1 such in total). Supply the missing values, or remove the affected rows.", "row": "2", "column": "1"}]}',NULL,1799352640.4119895,1799352641.3109989,1799352641.3260057,11799352641.326006,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('34032d45c34801bc274c2a7ccdfdc4f9','anonymous','nmds',NULL,NULL,'succeeded',1,0.0,'starting',0.024721928005479864,NULL,48832,1799352640.4959962,1799352641.4370089,1799352641.539,11799352641.539,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('0b99854485e958c712645f538ea8f50a','anonymous','distances',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,6152,1799352640.5349822,1799352641.6460202,1799352641.7000129,11799352641.700012,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('413db5e5b63931ba31542cc00faa49ae','anonymous','ranking_distances',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,2384,1799352640.5940042,1799352641.7799964,1799352641.8320179,11799352641.832018,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('0caed6175870ab93ebc2d113bc91a6ed','anonymous','neighbors',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,4016,1799352640.6179831,1799352641.9789896,1799352642.0269876,11799352642.026987,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('1e00fb8e9f17c9eddf6450fd09a1d9e5','anonymous','clusters',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,21368,1799352640.658015,1799352642.2720075,1799352642.3659921,11799352642.365992,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('c7b757f07bdc18e333d871fe13e82556','anonymous','consensus',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,4936,1799352640.7000184,1799352642.5550075,1799352642.596005,11799352642.596004,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('d80318ffe2808163ac61201d5ec43009','anonymous','permanova',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,14344,1799352640.7509937,1799352642.7579835,1799352642.8300009,11799352642.830002,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('0d775c5fb6a39cf62e2be189f03adb34','anonymous','anosim',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,9784,1799352640.794003,1799352642.9200025,1799352642.9970086,11799352642.997009,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('e32936209676d47bb38d1e511be084a6','anonymous','indicators',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,16104,1799352640.8100157,1799352643.0819809,1799352643.1340025,11799352643.134003,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('75a830dfcb7fb8505e08e0e8fc808cf0','anonymous','mantel',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,7488,1799352640.8650146,1799352643.2419882,1799352643.2979927,11799352643.297993,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('8a8555b2a7414b68c90c769bc1c7ee9c','anonymous','procrustes',NULL,NULL,'succeeded',1,0.0,'starting',NULL,NULL,6312,1799352640.914984,1799352643.3669925,1799352643.4180081,11799352643.418009,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('bb44e2e13c8391b631f62924e1900594','anonymous','nmds',NULL,NULL,'running',1,0.0,'starting',NULL,NULL,NULL,1799352643.5119927,1799352643.5669913,NULL,11799352643.511993,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('4f6f47cbc1e0289baa82223e73f23905','anonymous','distances',NULL,NULL,'queued',0,0.0,NULL,NULL,NULL,NULL,1799352643.69099,NULL,NULL,11799352643.69099,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('eda9ede422d43089b2c34ac41da2e486','anonymous','neighbors',NULL,NULL,'queued',0,0.0,NULL,NULL,NULL,NULL,1799352643.8750162,NULL,NULL,11799352643.875015,'["anonymous"]');
INSERT INTO "ordina_jobs" VALUES('a6e39772b7e1811798bda5da0970e33d','anonymous','nmds',NULL,NULL,'cancelled',0,0.0,NULL,NULL,NULL,NULL,1799352644.1819952,NULL,1799352644.2060142,11799352644.206015,'["anonymous"]');
CREATE TABLE ordina_resources (
	id TEXT NOT NULL, 
	kind TEXT, 
	owner TEXT, 
	summary JSON, 
	byte_count BIGINT, 
	memory_bytes BIGINT, 
	created_at DOUBLE, 
	expires_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "ordina_resources" VALUES('8b78149afc5b60c54fadb114d7377905','dataset','anonymous','{"name": null, "input": "observations", "row_count": 24}',1870,1864,1799352632.1870089,NULL);
INSERT INTO "ordina_resources" VALUES('fe94b7e41f13490b1247e00c0a5dbead','dataset','anonymous','{"name": null, "input": "observations", "row_count": 24}',1709,5960,1799352632.4980111,NULL);
INSERT INTO "ordina_resources" VALUES('68f1eded9c94809ab688bac0c464f129','dataset','anonymous','{"name": null, "input": "ranks", "row_count": 24}',1926,2352,1799352632.8420043,NULL);
INSERT INTO "ordina_resources" VALUES('98f27e6a69a13ad1ffa881d845b3f10e','dataset','anonymous','{"name": null, "input": "dissimilarities", "row_count": 24}',7198,5752,1799352633.1099973,NULL);
INSERT INTO "ordina_resources" VALUES('450d231db0f7e70a4a50a5e0aff04e49','dataset','anonymous','{"name": "upload", "input": "observations", "row_count": 24}',18682,68172,1799352633.4939823,NULL);
INSERT INTO "ordina_resources" VALUES('0d6186f5bb0114ac21d94c45f86f5cd5','dataset','anonymous','{"name": "upload", "input": "observations", "row_count": 30}',9079,34894,1799352633.9579911,NULL);
INSERT INTO "ordina_resources" VALUES('0387b603d1c52c683bf4b847e8c525c7','dataset','anonymous','{"name": "upload", "input": "ranks", "row_count": 18}',6023,24125,1799352634.2580094,NULL);
INSERT INTO "ordina_resources" VALUES('ccf31a07404ed4229c4b0d5ea24adb1c','dataset','anonymous','{"name": "upload", "input": "orderings", "row_count": 3}',2429,12737,1799352634.5830128,NULL);
INSERT INTO "ordina_resources" VALUES('8f20232412b30d4681e266c5189a3136','dataset','anonymous','{"name": "upload", "input": "dissimilarities", "row_count": 3}',2404,13415,1799352634.8419933,NULL);
INSERT INTO "ordina_resources" VALUES('45fbdfbd905f29dff12571e307875ab1','dataset','anonymous','{"name": "upload", "input": "observations", "row_count": 4}',1117,2632,1799352635.0660114,NULL);
INSERT INTO "ordina_resources" VALUES('b420c4441940a11143d5f66778e1deb2','dataset','anonymous','{"name": "upload", "input": "observations", "row_count": 3}',7390,13921,1799352635.8199806,NULL);
INSERT INTO "ordina_resources" VALUES('cf648505863d06a66d488e840c0bad78','model','anonymous','{"analysis": "nmds", "row_count": 24}',12556,39192,1799352636.3620014,NULL);
INSERT INTO "ordina_resources" VALUES('58586268208d2a99f4605fa05757ab4a','model','anonymous','{"analysis": "nmds", "row_count": 24}',11953,37836,1799352636.7399917,NULL);
INSERT INTO "ordina_resources" VALUES('56d74f9497c2b8a9a4076e517001d430','model','anonymous','{"analysis": "nmds", "row_count": 24}',12488,25208,1799352636.9819939,NULL);
INSERT INTO "ordina_resources" VALUES('b083bfa8f86d640b14719ac20ca32972','model','anonymous','{"analysis": "nmds", "row_count": 24}',5828,18368,1799352637.2859955,NULL);
INSERT INTO "ordina_resources" VALUES('da356cb2f2955b543bface0f1a1272cc','model','anonymous','{"analysis": "clusters", "row_count": 24}',4966,30788,1799352637.4550149,NULL);
INSERT INTO "ordina_resources" VALUES('edbd574722b465122609dc062f240917','model','anonymous','{"analysis": "clusters", "row_count": 24}',5741,32328,1799352637.6830161,NULL);
INSERT INTO "ordina_resources" VALUES('41ee18dce6e92118e4b9f22342f1d779','model','anonymous','{"analysis": "clusters", "row_count": 24}',4775,15648,1799352637.8289819,NULL);
INSERT INTO "ordina_resources" VALUES('a5222d584bbb7676c9123f569aebe06a','model','anonymous','{"analysis": "neighbors", "row_count": 24}',5106,30760,1799352638.0499826,NULL);
INSERT INTO "ordina_resources" VALUES('705f0e02b0e77ffbf1de211fce9301b8','model','anonymous','{"analysis": "neighbors", "row_count": 24}',4323,26844,1799352638.1870165,NULL);
INSERT INTO "ordina_resources" VALUES('eaf36099fdd773224fa3873d2a864778','model','anonymous','{"analysis": "neighbors", "row_count": 24}',4038,13088,1799352638.3139923,NULL);
INSERT INTO "ordina_resources" VALUES('e9a0bdbeef349c26f7d4add83a2986d6','model','anonymous','{"analysis": "nmds", "row_count": 24}',23047,99024,1799352638.6420131,NULL);
INSERT INTO "ordina_resources" VALUES('be0af1ad0b9c90752b7635d9b4e7dcc7','model','anonymous','{"analysis": "nmds", "row_count": 24}',21735,95344,1799352638.9300017,NULL);
INSERT INTO "ordina_resources" VALUES('1f025282f2142d9fc0dca0833472e917','model','anonymous','{"analysis": "clusters", "row_count": 24}',15633,89208,1799352639.1009927,NULL);
INSERT INTO "ordina_resources" VALUES('1d9581db14bd0a479b04ba0fac81acdd','model','anonymous','{"analysis": "neighbors", "row_count": 24}',14661,84880,1799352639.3059804,NULL);
INSERT INTO "ordina_resources" VALUES('f0e5645fec85def098441f94997cd3ba','model','anonymous','{"analysis": "neighbors", "row_count": 24}',14513,83880,1799352639.4519866,NULL);
INSERT INTO "ordina_resources" VALUES('014a0beb1d032d89a000810d3c65c9c2','model','anonymous','{"analysis": "neighbors", "row_count": 24}',14786,85864,1799352639.6490083,NULL);
INSERT INTO "ordina_resources" VALUES('eae201c7d0cfd2fa12c6899be12ede92','model','anonymous','{"analysis": "clusters", "row_count": 30}',8096,44052,1799352639.834,NULL);
INSERT INTO "ordina_resources" VALUES('7f141b1b4d1f411016b140aebd7abbc4','model','anonymous','{"analysis": "nmds", "row_count": 18}',5295,18416,1799352640.0350049,NULL);
INSERT INTO "ordina_resources" VALUES('7c6686fc20256adb0690b32cddd2cc2b',NULL,NULL,NULL,NULL,NULL,NULL,1799356243.9020128);
CREATE TABLE ordina_workers (
	id TEXT NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ordina_workers" VALUES('044d26963792104f',1799352653.6750174);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('491C3B744A2BCB3E3894CC671DF493F8','quick',NULL,1,NULL,NULL,1,0,1.0,1799352631230,1799352631195,'ordina',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('06699F69ECD79D5D8647467D6449F41B','long',NULL,1,NULL,NULL,1,0,1.0,1799352631265,1799352631254,'ordina',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_input" VALUES('584d290901b8b2f3a7c3958b34404d8b','{"namedArgs":{},"positionalArgs":["584d290901b8b2f3a7c3958b34404d8b","quick"]}',1799352640204);
INSERT INTO "workflow_input" VALUES('4cc787e2bab34f0de597d219e0b62134','{"namedArgs":{},"positionalArgs":["4cc787e2bab34f0de597d219e0b62134","quick"]}',1799352640314);
INSERT INTO "workflow_input" VALUES('9021a3300ba51e0f8a579caf1b458931','{"namedArgs":{},"positionalArgs":["9021a3300ba51e0f8a579caf1b458931","quick"]}',1799352640411);
INSERT INTO "workflow_input" VALUES('34032d45c34801bc274c2a7ccdfdc4f9','{"namedArgs":{},"positionalArgs":["34032d45c34801bc274c2a7ccdfdc4f9","quick"]}',1799352640496);
INSERT INTO "workflow_input" VALUES('0b99854485e958c712645f538ea8f50a','{"namedArgs":{},"positionalArgs":["0b99854485e958c712645f538ea8f50a","quick"]}',1799352640535);
INSERT INTO "workflow_input" VALUES('413db5e5b63931ba31542cc00faa49ae','{"namedArgs":{},"positionalArgs":["413db5e5b63931ba31542cc00faa49ae","quick"]}',1799352640594);
INSERT INTO "workflow_input" VALUES('0caed6175870ab93ebc2d113bc91a6ed','{"namedArgs":{},"positionalArgs":["0caed6175870ab93ebc2d113bc91a6ed","quick"]}',1799352640618);
INSERT INTO "workflow_input" VALUES('1e00fb8e9f17c9eddf6450fd09a1d9e5','{"namedArgs":{},"positionalArgs":["1e00fb8e9f17c9eddf6450fd09a1d9e5","quick"]}',1799352640658);
INSERT INTO "workflow_input" VALUES('c7b757f07bdc18e333d871fe13e82556','{"namedArgs":{},"positionalArgs":["c7b757f07bdc18e333d871fe13e82556","quick"]}',1799352640700);
INSERT INTO "workflow_input" VALUES('d80318ffe2808163ac61201d5ec43009','{"namedArgs":{},"positionalArgs":["d80318ffe2808163ac61201d5ec43009","quick"]}',1799352640751);
INSERT INTO "workflow_input" VALUES('0d775c5fb6a39cf62e2be189f03adb34','{"namedArgs":{},"positionalArgs":["0d775c5fb6a39cf62e2be189f03adb34","quick"]}',1799352640793);
INSERT INTO "workflow_input" VALUES('e32936209676d47bb38d1e511be084a6','{"namedArgs":{},"positionalArgs":["e32936209676d47bb38d1e511be084a6","quick"]}',1799352640809);
INSERT INTO "workflow_input" VALUES('75a830dfcb7fb8505e08e0e8fc808cf0','{"namedArgs":{},"positionalArgs":["75a830dfcb7fb8505e08e0e8fc808cf0","quick"]}',1799352640865);
INSERT INTO "workflow_input" VALUES('8a8555b2a7414b68c90c769bc1c7ee9c','{"namedArgs":{},"positionalArgs":["8a8555b2a7414b68c90c769bc1c7ee9c","quick"]}',1799352640914);
INSERT INTO "workflow_input" VALUES('bb44e2e13c8391b631f62924e1900594','{"namedArgs":{},"positionalArgs":["bb44e2e13c8391b631f62924e1900594","quick"]}',1799352643511);
INSERT INTO "workflow_input" VALUES('4f6f47cbc1e0289baa82223e73f23905','{"namedArgs":{},"positionalArgs":["4f6f47cbc1e0289baa82223e73f23905","quick"]}',1799352643690);
INSERT INTO "workflow_input" VALUES('eda9ede422d43089b2c34ac41da2e486','{"namedArgs":{},"positionalArgs":["eda9ede422d43089b2c34ac41da2e486","quick"]}',1799352643874);
INSERT INTO "workflow_input" VALUES('a6e39772b7e1811798bda5da0970e33d','{"namedArgs":{},"positionalArgs":["a6e39772b7e1811798bda5da0970e33d","quick"]}',1799352644182);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_output" VALUES('584d290901b8b2f3a7c3958b34404d8b','null',NULL,1799352640393);
INSERT INTO "workflow_output" VALUES('4cc787e2bab34f0de597d219e0b62134','null',NULL,1799352641094);
INSERT INTO "workflow_output" VALUES('9021a3300ba51e0f8a579caf1b458931','null',NULL,1799352641353);
INSERT INTO "workflow_output" VALUES('34032d45c34801bc274c2a7ccdfdc4f9','null',NULL,1799352641562);
INSERT INTO "workflow_output" VALUES('0b99854485e958c712645f538ea8f50a','null',NULL,1799352641716);
INSERT INTO "workflow_output" VALUES('413db5e5b63931ba31542cc00faa49ae','null',NULL,1799352641878);
INSERT INTO "workflow_output" VALUES('0caed6175870ab93ebc2d113bc91a6ed','null',NULL,1799352642088);
INSERT INTO "workflow_output" VALUES('1e00fb8e9f17c9eddf6450fd09a1d9e5','null',NULL,1799352642382);
INSERT INTO "workflow_output" VALUES('c7b757f07bdc18e333d871fe13e82556','null',NULL,1799352642686);
INSERT INTO "workflow_output" VALUES('d80318ffe2808163ac61201d5ec43009','null',NULL,1799352642856);
INSERT INTO "workflow_output" VALUES('0d775c5fb6a39cf62e2be189f03adb34','null',NULL,1799352643018);
INSERT INTO "workflow_output" VALUES('e32936209676d47bb38d1e511be084a6','null',NULL,1799352643170);
INSERT INTO "workflow_output" VALUES('75a830dfcb7fb8505e08e0e8fc808cf0','null',NULL,1799352643327);
INSERT INTO "workflow_output" VALUES('8a8555b2a7414b68c90c769bc1c7ee9c','null',NULL,1799352643450);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('584d290901b8b2f3a7c3958b34404d8b','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640204,1799352640382,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352640279,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352640382,'null',NULL,NULL,0,'ordina','01a2f1c6-62ca-7568-baf3-c3997beccdb2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4cc787e2bab34f0de597d219e0b62134','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640314,1799352641094,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352640432,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352641094,'null',NULL,NULL,0,'ordina','01a2f1c6-633a-73bb-bc66-eae71b023f61',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('9021a3300ba51e0f8a579caf1b458931','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640411,1799352641353,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352641298,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352641353,'null',NULL,NULL,0,'ordina','01a2f1c6-639b-70f8-a8ae-b8c0851928fa',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('34032d45c34801bc274c2a7ccdfdc4f9','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640496,1799352641562,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352641406,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352641562,'null',NULL,NULL,0,'ordina','01a2f1c6-63ef-72de-bc9e-3ca7e1061a18',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0b99854485e958c712645f538ea8f50a','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640535,1799352641716,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352641610,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352641716,'null',NULL,NULL,0,'ordina','01a2f1c6-6416-711c-bb6d-8cd0f9d260fe',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('413db5e5b63931ba31542cc00faa49ae','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640594,1799352641877,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352641759,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352641877,'null',NULL,NULL,0,'ordina','01a2f1c6-6452-73e7-87c9-7b81f97a35f9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0caed6175870ab93ebc2d113bc91a6ed','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640618,1799352642088,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352641943,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352642088,'null',NULL,NULL,0,'ordina','01a2f1c6-6469-747e-8287-246cea61cfb2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1e00fb8e9f17c9eddf6450fd09a1d9e5','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640657,1799352642382,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352642254,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352642382,'null',NULL,NULL,0,'ordina','01a2f1c6-648b-72e4-84c2-cc9ca48b90e3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('c7b757f07bdc18e333d871fe13e82556','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640700,1799352642681,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352642537,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352642681,'null',NULL,NULL,0,'ordina','01a2f1c6-64bb-7098-8c68-185f7dc4130c',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('d80318ffe2808163ac61201d5ec43009','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640751,1799352642855,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352642724,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352642855,'null',NULL,NULL,0,'ordina','01a2f1c6-64ee-77b5-987a-47d710e013a1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0d775c5fb6a39cf62e2be189f03adb34','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640792,1799352643018,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352642890,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352643018,'null',NULL,NULL,0,'ordina','01a2f1c6-6518-700b-971b-142ea07e916a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('e32936209676d47bb38d1e511be084a6','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640809,1799352643170,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352643059,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352643170,'null',NULL,NULL,0,'ordina','01a2f1c6-6529-71b5-8611-0a24d0cee691',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('75a830dfcb7fb8505e08e0e8fc808cf0','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640860,1799352643327,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352643215,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352643327,'null',NULL,NULL,0,'ordina','01a2f1c6-655c-7038-9dd6-ada53addecdf',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('8a8555b2a7414b68c90c769bc1c7ee9c','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352640914,1799352643450,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352643351,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799352643450,'null',NULL,NULL,0,'ordina','01a2f1c6-6591-7399-8704-f28338f90d4e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('bb44e2e13c8391b631f62924e1900594','PENDING','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'044d26963792104f',1799352643511,1799352643554,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799352643554,NULL,0,NULL,NULL,'01a2f1c6-6fd2-7440-b87b-95b12aaff000',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','01a2f1c6-6fb6-71ab-9202-6a158daee777',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4f6f47cbc1e0289baa82223e73f23905','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799352643690,1799352643690,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','01a2f1c6-7069-735e-85a7-08eed8583f7a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('eda9ede422d43089b2c34ac41da2e486','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799352643874,1799352643874,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','01a2f1c6-7121-741c-bca5-7a7acf8c4347',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('a6e39772b7e1811798bda5da0970e33d','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799352644182,1799352644182,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','01a2f1c6-7255-7156-888e-ec3557d8652c',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_ordina_jobs_expires_at ON ordina_jobs (expires_at);
CREATE INDEX ix_ordina_jobs_status ON ordina_jobs (status);
CREATE INDEX ordina_jobs_by_age ON ordina_jobs (owner, created_at);
CREATE INDEX ordina_jobs_by_key ON ordina_jobs (owner, idempotency_key);
CREATE INDEX ix_ordina_resources_expires_at ON ordina_resources (expires_at);
CREATE INDEX ordina_resources_by_age ON ordina_resources (owner, kind, created_at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
