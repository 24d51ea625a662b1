# Build the distribution first, and then the image. docs/containers.md describes it.
#   ./mvnw -DskipTests package
#   docker build -t millrace deploy
FROM debian:12-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends openjdk-17-jre-headless curl \
  && rm -rf /var/lib/apt/lists/*

COPY target/millrace /opt/millrace

# The user id and the paths with "kafka" are those of Apache's image. Group 0 may write too, since OpenShift runs a
# container as an arbitrary user of that group.
RUN useradd --uid 1000 --user-group --create-home millrace \
  && install -d -o 1000 -g 0 -m 0770 /var/lib/kafka/data \
  && mkdir -p /etc/kafka/docker /etc/kafka/secrets /mnt/shared/config \
  && ln -s millrace /opt/kafka \
  && ln -s /opt/millrace/libexec/container-start /etc/kafka/docker/run

# Without this class archive, each new container would make its own, within its memory limit.
RUN mkdir /tmp/classes.work \
  && /opt/millrace/libexec/make-class-archive /tmp/classes /opt/millrace/libs/classes.list \
    java -XX:+UseSerialGC -Xmx512m --enable-native-access=ALL-UNNAMED -cp '/opt/millrace/libs/*' \
  && install -m 0644 /tmp/classes-*.jsa /opt/millrace/classes.jsa \
  && rm /tmp/classes-*.jsa

ENV PATH=/opt/millrace/bin:$PATH \
  MILLRACE_CLASS_ARCHIVE=/opt/millrace/classes.jsa \
  MILLRACE_PID_DIR=/tmp/millrace

# A number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
VOLUME /var/lib/kafka/data
EXPOSE 9092

# Recovery takes as long as there is data to check. Failures in the start period do not count.
HEALTHCHECK --interval=5s --timeout=5s --start-period=5m --retries=6 CMD ["/opt/millrace/libexec/container-health"]
CMD ["/opt/millrace/libexec/container-start"]
