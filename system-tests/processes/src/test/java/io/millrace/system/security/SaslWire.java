package io.millrace.system.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.kafka.RawKafkaConnection;
import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.Map;
import javax.security.auth.Subject;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;

/** SASL's steps on a raw Kafka connection. */
final class SaslWire {
    private SaslWire() {}

    static SaslAuthenticateResponseData presentToken(RawKafkaConnection wire, String token) throws IOException {
        begin(wire, "OAUTHBEARER");
        return step(wire, ("n,,\1auth=Bearer " + token + "\1traceId=1\1\1").getBytes(UTF_8));
    }

    static void presentTicket(RawKafkaConnection wire, Subject user, String service) throws Exception {
        begin(wire, "GSSAPI");
        Subject.doAs(user, (PrivilegedExceptionAction<Void>) () -> {
            String[] name = service.split("/", 2);
            SaslClient client = Sasl.createSaslClient(new String[] {"GSSAPI"}, null, name[0], name[1], Map.of(), null);
            for (byte[] challenge = {}; !client.isComplete(); ) {
                SaslAuthenticateResponseData response = step(wire, client.evaluateChallenge(challenge));
                assertThat(response.errorCode()).as(response.errorMessage()).isZero();
                challenge = response.authBytes();
            }
            return null;
        });
    }

    static void begin(RawKafkaConnection wire, String mechanism) throws IOException {
        assertThat(wire.call(new SaslHandshakeRequestData().setMechanism(mechanism), 1, SaslHandshakeResponseData.class)
                        .errorCode())
                .isZero();
    }

    static SaslAuthenticateResponseData step(RawKafkaConnection wire, byte[] token) throws IOException {
        return wire.call(new SaslAuthenticateRequestData().setAuthBytes(token), 2, SaslAuthenticateResponseData.class);
    }
}
