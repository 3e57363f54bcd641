FROM python:3.14-slim AS build
RUN python -m venv /opt/ordina
COPY requirements.txt /src/
RUN /opt/ordina/bin/pip install --no-cache-dir --requirement /src/requirements.txt
COPY pyproject.toml README.md /src/
COPY app /src/app
RUN /opt/ordina/bin/pip install --no-cache-dir --no-deps /src
# Kernels are compiled for the building machine's processor. On another model, the container recompiles them.
RUN NUMBA_CACHE_DIR=/opt/ordina/kernels /opt/ordina/bin/ordina compile && chmod -R a+rX /opt/ordina/kernels

FROM python:3.14-slim
RUN useradd --uid 10001 --no-create-home ordina && install -d -o ordina /data
COPY --from=build /opt/ordina /opt/ordina
ENV PATH=/opt/ordina/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/ordina/kernels \
    MPLCONFIGDIR=/tmp/matplotlib \
    ORDINA_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["ordina"]
CMD ["serve", "--host", "0.0.0.0"]
