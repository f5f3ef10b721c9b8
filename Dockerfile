FROM python:3.13-slim

RUN useradd --create-home --uid 10001 stanchion && install -d -o stanchion /data /opt/programs

# CmdStan writes into its own folder when it first compiles, so the service's user owns it.
COPY scripts/conda_install.py /tmp/
USER stanchion
RUN pip install --no-cache-dir --target /tmp/rattler "py-rattler>=0.30,<0.31" \
 && PYTHONPATH=/tmp/rattler python /tmp/conda_install.py /opt/programs cmdstan=2.39 cxx-compiler make \
 && rm -rf /tmp/rattler /home/stanchion/.cache

USER root
COPY pyproject.toml README.md /src/
COPY stanchion /src/stanchion
RUN pip install --no-cache-dir /src
COPY scripts/entrypoint /usr/local/bin/entrypoint

USER stanchion
ENV STANCHION_HOME=/data CONDA_PREFIX=/opt/programs
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["entrypoint"]
CMD ["serve", "--host", "0.0.0.0"]
