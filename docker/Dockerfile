FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/webrec
ENV PATH=/opt/webrec/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY recognition recognition
COPY webrec webrec
COPY templates templates
COPY static static
# Add heic to read iPhones' own format. It is left out because its wheels are under the GPL.
# Add cad to read STEP. It is left out because it takes 400 MB.
ARG EXTRAS=s3
RUN pip install --constraint requirements.lock ".[$EXTRAS]"

FROM python:3.11-slim-bookworm
ARG EXTRAS=s3
RUN case "$EXTRAS" in *cad*) apt-get update && apt-get install --yes --no-install-recommends libgl1 libx11-6 libexpat1 \
    && rm -rf /var/lib/apt/lists/* ;; esac
COPY --from=build /opt/webrec /opt/webrec
RUN useradd --uid 10001 --user-group --create-home webrec \
    && install --directory --owner webrec --group webrec --mode 700 /data
# Kernels are compiled for the processor that runs them: on the first start, and into the volume.
ENV PATH=/opt/webrec/bin:$PATH PYTHONUNBUFFERED=1 WEBREC_DATA_DIR=/data XDG_CACHE_HOME=/data/cache
ENV NUMBA_CACHE_DIR=/data/cache
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["webrec"]
CMD ["web", "--host", "0.0.0.0"]
