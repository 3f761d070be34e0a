# docker build -t quell .
# docker run --rm --gpus all --user "$(id -u)" -v "$PWD:/data" quell enhance noisy.wav clean.wav
#
# For a much smaller image without CUDA, add --build-arg BUILD=debian:12 --build-arg RUNTIME=debian:12-slim.
ARG BUILD=nvidia/cuda:13.0.0-devel-ubuntu24.04
ARG RUNTIME=nvidia/cuda:13.0.0-runtime-ubuntu24.04

FROM ${BUILD} AS build
COPY . /source
RUN /source/cmake/make-deb.sh /packages

FROM ${RUNTIME}
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /packages/quell_*.deb && \
    rm -rf /var/lib/apt/lists/*
WORKDIR /data
ENTRYPOINT ["quell"]
CMD ["--help"]
