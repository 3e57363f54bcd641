# A fleet on one host: PostgreSQL, a shared volume, a server and two workers.
#
#   export ORDINA_API_KEYS=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose up --build --scale worker=4
#
# Keep both values: the database is created with that password, and jobs belong to that key.
name: ordina

x-ordina: &ordina
  build: .
  entrypoint: [ordina]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    ORDINA_API_KEYS: ${ORDINA_API_KEYS:?set it to one or more keys}
    ORDINA_KEY_GROUPS: ${ORDINA_KEY_GROUPS:-}
    ORDINA_DATABASE_URL: postgresql://ordina@database/ordina
    ORDINA_STORAGE_URL: file:///data/jobs
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
  volumes:
    - files:/data
  depends_on:
    database:
      condition: service_healthy

services:
  server:
    <<: *ordina
    command: [serve, --no-worker, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *ordina
    command: [worker, --host, 0.0.0.0, --port, "8000"] # For the image's health check, and for /metrics.
    deploy:
      replicas: 2

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ordina
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ordina]
      interval: 2s
      retries: 30

volumes:
  database:
  files:
