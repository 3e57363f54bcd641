BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5389c2e4-54ca-423e-b828-66286aaf4c93','1',1799102145000,1799102145000,'ordina');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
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
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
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
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE ordina_format (
	version INTEGER NOT NULL
);
INSERT INTO "ordina_format" VALUES(1);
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
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ordina_jobs" VALUES('f194d8c97670cede2dd9848f6ae62a9b','anonymous','distances','kept','434063b9df7e74562c1918a337dde453918dd2c247a59d2d1c86a4eea76dd97b','succeeded',1,0.0,'starting',NULL,NULL,507,1799102145.78702,1.79910214584801340107e+09,1799102146.35998,1.179910214635997963e+10);
INSERT INTO "ordina_jobs" VALUES('8b53ad19fd2238a4aaf8f60bd795f882','anonymous','nmds',NULL,NULL,'succeeded',1,0.0,NULL,1.56305722402963503947e-01,NULL,8524,1.79910214582198262219e+09,1.79910214640399503715e+09,1.7991021464369864464e+09,1.17991021464369869227e+10);
INSERT INTO "ordina_jobs" VALUES('3a7df14e0f3bc0d5b8cdaec2620417e3','anonymous','clusters',NULL,NULL,'failed',1,0.0,NULL,NULL,'{"type": "urn:ordina:problem:invalid-input", "title": "Invalid input", "status": 422, "detail": "Clustering needs a dissimilarity of 0 or more for every pair, but that of rows ''1'' and ''2'' is unknown (1 such in all). Fill in what is missing, or leave out such rows.", "errors": [{"message": "Clustering needs a dissimilarity of 0 or more for every pair, but that of rows ''1'' and ''2'' is unknown (1 such in all). Fill in what is missing, or leave out such rows.", "row": "1", "column": "2"}]}',NULL,1.79910214585300230975e+09,1.79910214647798395153e+09,1.79910214648498439785e+09,1.17991021464849853519e+10);
INSERT INTO "ordina_jobs" VALUES('0f1d6f6caa143a512c0ce475d0c29222','anonymous','nmds',NULL,NULL,'running',1,0.0,NULL,NULL,NULL,NULL,1.79910214652501630784e+09,1.79910214654501223558e+09,NULL,1.17991021465250167849e+10);
INSERT INTO "ordina_jobs" VALUES('bbb2a9ddf0568a0fee89a55d25278ed5','anonymous','distances',NULL,NULL,'queued',0,0.0,NULL,NULL,NULL,NULL,1.79910214660399413112e+09,NULL,NULL,1.1799102146603994369e+10);
INSERT INTO "ordina_jobs" VALUES('ed7bc759bce15a667d7fefbec53311a8','anonymous','nmds',NULL,NULL,'cancelled',0,0.0,NULL,NULL,NULL,NULL,1.79910214662801313393e+09,NULL,1.79910214664398574822e+09,1.17991021466439857483e+10);
CREATE TABLE ordina_workers (
	id TEXT NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ordina_workers" VALUES('d1ebd94f7c29d90a',1.79910215572300910946e+09);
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
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('5E46A8D4FA79E8593114998551BCAD99','quick',NULL,1,NULL,NULL,1,0,1.0,1799102145000,1799102145650,'ordina',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('1F380825A6430E8388CCB615A4D20DEB','long',NULL,1,NULL,NULL,1,0,1.0,1799102145000,1799102145674,'ordina',NULL,NULL,NULL,NULL);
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
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('f194d8c97670cede2dd9848f6ae62a9b','{"namedArgs":{},"positionalArgs":["f194d8c97670cede2dd9848f6ae62a9b","quick"]}',1799102145000);
INSERT INTO "workflow_input" VALUES('8b53ad19fd2238a4aaf8f60bd795f882','{"namedArgs":{},"positionalArgs":["8b53ad19fd2238a4aaf8f60bd795f882","quick"]}',1799102145000);
INSERT INTO "workflow_input" VALUES('3a7df14e0f3bc0d5b8cdaec2620417e3','{"namedArgs":{},"positionalArgs":["3a7df14e0f3bc0d5b8cdaec2620417e3","quick"]}',1799102145000);
INSERT INTO "workflow_input" VALUES('0f1d6f6caa143a512c0ce475d0c29222','{"namedArgs":{},"positionalArgs":["0f1d6f6caa143a512c0ce475d0c29222","quick"]}',1799102146000);
INSERT INTO "workflow_input" VALUES('bbb2a9ddf0568a0fee89a55d25278ed5','{"namedArgs":{},"positionalArgs":["bbb2a9ddf0568a0fee89a55d25278ed5","quick"]}',1799102146000);
INSERT INTO "workflow_input" VALUES('ed7bc759bce15a667d7fefbec53311a8','{"namedArgs":{},"positionalArgs":["ed7bc759bce15a667d7fefbec53311a8","quick"]}',1799102146000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('f194d8c97670cede2dd9848f6ae62a9b','null',NULL,1799102146000);
INSERT INTO "workflow_output" VALUES('8b53ad19fd2238a4aaf8f60bd795f882','null',NULL,1799102146000);
INSERT INTO "workflow_output" VALUES('3a7df14e0f3bc0d5b8cdaec2620417e3','null',NULL,1799102146000);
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
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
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
INSERT INTO "workflow_status" VALUES('f194d8c97670cede2dd9848f6ae62a9b','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'d1ebd94f7c29d90a',1799102145000,1799102146000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799102145000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799102146000,'null',NULL,NULL,0,'ordina','bf5199b6-d892-464e-9715-69507aa25734',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('8b53ad19fd2238a4aaf8f60bd795f882','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'d1ebd94f7c29d90a',1799102145000,1799102146000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799102146000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799102146000,'null',NULL,NULL,0,'ordina','e326f0e4-a4be-4fc4-8a57-0cd24da0f411',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3a7df14e0f3bc0d5b8cdaec2620417e3','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'d1ebd94f7c29d90a',1799102145000,1799102146000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799102146000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799102146000,'null',NULL,NULL,0,'ordina','e18eaf44-45a2-49b6-bb70-88e800ec8fe2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0f1d6f6caa143a512c0ce475d0c29222','PENDING','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'d1ebd94f7c29d90a',1799102146000,1799102146000,'1',NULL,NULL,NULL,1,'quick',NULL,NULL,NULL,1799102146000,NULL,0,NULL,NULL,'49f6c4e5-925d-426a-9ddc-a87a438443c2',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','a582ab98-3936-43f9-a174-f6a11b0b0d95',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('bbb2a9ddf0568a0fee89a55d25278ed5','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799102146000,1799102146000,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','f4ce541a-6e08-4d33-9fdf-ad915dd4bc9a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ed7bc759bce15a667d7fefbec53311a8','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799102146000,1799102146000,'1',NULL,NULL,NULL,0,'quick',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'ordina','86ef52a0-23ff-49d6-a3eb-7e3470320b1b',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ordina_jobs_by_key ON ordina_jobs (owner, idempotency_key);
CREATE INDEX ix_ordina_jobs_expires_at ON ordina_jobs (expires_at);
CREATE INDEX ordina_jobs_by_age ON ordina_jobs (owner, created_at);
CREATE INDEX ix_ordina_jobs_status ON ordina_jobs (status);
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
