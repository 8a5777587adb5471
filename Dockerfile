# Runs `indexwatch serve`. compose.yaml starts it, and docs/install.md has the steps.

FROM rust:1.95.0-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package indexwatch --bin indexwatch

FROM debian:bookworm-slim
# TLS trusts the system's certificates, and curl makes the health check. Time zones are compiled in.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner and mode from this folder.
RUN groupadd --gid 10001 indexwatch \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data --shell /usr/sbin/nologin indexwatch \
    && install --directory --owner 10001 --group 10001 --mode 700 /data
COPY --from=build /source/target/release/indexwatch /usr/local/bin/indexwatch

USER 10001:10001
ENV INDEXWATCH_DATA=/data
WORKDIR /data
VOLUME /data
EXPOSE 8080
# The first start of a new release may upgrade the data before it listens. Docker may set proxy variables.
HEALTHCHECK --interval=30s --timeout=5s --start-period=5m \
    CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["indexwatch"]
# A published port does not reach the container's own loopback.
CMD ["serve", "--listen", "0.0.0.0:8080"]
