# n8n with a Redis that is set up to keep a queue, and a PostgreSQL for the archive.
# docs/install.md has the steps.
services:
  n8n:
    image: n8nio/n8n:2.41.1
    restart: unless-stopped
    ports:
      - '127.0.0.1:5678:5678'
    environment:
      GENERIC_TIMEZONE: ${TZ:-UTC}
      N8N_UNVERIFIED_PACKAGES_ENABLED: 'true'
    volumes:
      - n8n:/home/node/.n8n
    depends_on:
      redis:
        condition: service_healthy

  # No port is published, so only n8n can reach it.
  redis:
    image: redis:7
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - 'yes'
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-1gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?Set REDIS_PASSWORD to a password of your choice}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: ['CMD-SHELL', 'redis-cli ping | grep -q PONG']
      interval: 5s
      retries: 60

  # Queue work goes on without it, so n8n does not wait for it.
  archive:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${ARCHIVE_PASSWORD:-${REDIS_PASSWORD}}
    volumes:
      - archive:/var/lib/postgresql/data

volumes:
  n8n:
  redis:
  archive:
