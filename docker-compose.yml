# docker compose up --build --scale worker=4
name: stability-bounds

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database:
      condition: service_healthy
  volumes:
    - data:/data
    - socket:/var/run/postgresql
  environment:
    STABILITY_BOUNDS_DATABASE_URL: postgresql://postgres@/stability_bounds?host=/var/run/postgresql
    STABILITY_BOUNDS_API_KEYS: ${STABILITY_BOUNDS_API_KEYS:-}

services:
  api:
    <<: *service
    command: [serve, --workers, "0"]
    mem_limit: ${API_MEMORY:-4g} # its runners share half of this
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *service
    command: [worker, --workers, "1"]
    deploy:
      replicas: 2
    network_mode: none
    mem_limit: ${WORKER_MEMORY:-4g}
    healthcheck:
      # It has no port. It touches this file whenever it has told the database that it is alive.
      test: [CMD-SHELL, "find /data/heartbeats/$$(uname -n) -newermt '20 seconds ago' | grep -q ."]
      interval: 10s
      start_period: 30s

  # It is on no network. The socket's volume is the only way in, so there is no password to keep.
  database:
    image: postgres:15
    restart: unless-stopped
    network_mode: none
    mem_limit: ${DATABASE_MEMORY:-1g}
    environment:
      POSTGRES_DB: stability_bounds
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # By TCP, because the temporary server of the first start already answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
  socket:
