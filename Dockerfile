# The image of `widedeep export kubeflow`, and of Beam and Vertex AI workers:  docker build -t IMAGE .
# Debian 13 has the glibc that TFX 1.21 needs.
FROM python:3.11-slim-trixie

# Such as "[s3]", for data on an object store.
ARG EXTRAS=""
COPY pyproject.toml README.md /source/
COPY widedeep /source/widedeep
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode "/source${EXTRAS}" \
    && rm -rf /source

CMD ["widedeep", "--help"]
