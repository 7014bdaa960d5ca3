# From the top of the checkout: docker build -f deploy/Dockerfile -t veingate:0.1.0 .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY . /source
RUN /source/run package

# The image installs the Debian package, so the two cannot disagree on what the binary needs.
FROM ${BASE}
# For GigE and USB3 Vision cameras: --build-arg MORE_PACKAGES=libaravis-0.8-0
ARG MORE_PACKAGES=
COPY --from=build /source/build/veingate_*.deb /tmp/
RUN groupadd --gid 10001 veingate \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/veingate --shell /usr/sbin/nologin veingate \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends /tmp/veingate_*.deb $MORE_PACKAGES \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* /var/cache/apt/*

# OpenBLAS would start an idle thread for each processor of the host.
ENV OPENBLAS_NUM_THREADS=1
USER 10001:10001
WORKDIR /var/lib/veingate
EXPOSE 7443
ENTRYPOINT ["veingate"]
CMD ["--help"]
