import java.nio.charset.StandardCharsets;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Plug-ins that give a real broker the documented rules of MSK Serverless. */
public class ManagedService {
    public static class Topics implements CreateTopicPolicy {
        private static final List<String> FIXED =
            List.of("segment.bytes", "min.insync.replicas", "unclean.leader.election.enable");

        public void validate(RequestMetadata request) {
            if (request.topic().startsWith("__")) {
                return;
            }
            if (FIXED.stream().anyMatch(request.configs()::containsKey)) {
                throw new PolicyViolationException("a setting is not supported");
            }
            if (Long.parseLong(request.configs().getOrDefault("max.message.bytes", "0")) > 8388608) {
                throw new PolicyViolationException("max.message.bytes is too large");
            }
        }

        public void configure(Map<String, ?> settings) {}

        public void close() {}
    }

    /**
     * Takes a URL that the key `dummy-key` signed for Connect, and ends the session after 3 s. On
     * MSK the principal holds the role's session name, which the tests put into the security token.
     */
    public static class SignIn implements AuthenticateCallbackHandler {
        public void handle(Callback[] callbacks) {
            for (Callback callback : callbacks) {
                if (callback instanceof OAuthBearerValidatorCallback asked) {
                    byte[] bytes = Base64.getUrlDecoder().decode(asked.tokenValue());
                    String url = new String(bytes, StandardCharsets.UTF_8);
                    if (url.contains("kafka-cluster%3AConnect")
                        && !hasExpired(url)
                        && url.matches(".*Credential=dummy-key%2F\\d+%2Feu-west-1%2F.*")) {
                        long now = System.currentTimeMillis();
                        String who = url.replaceAll(".*Security-Token=([^&]*).*|.+", "role/$1");
                        asked.token(new BasicOAuthBearerToken("t", Set.of(), now + 3000, who, now));
                    } else {
                        asked.error("invalid_token", null, null);
                    }
                }
            }
        }

        /** The tests' tokens last seconds, so it allows four more for a busy machine. */
        private static boolean hasExpired(String url) {
            var format = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX");
            var signed = ZonedDateTime.parse(url.replaceAll(".*X-Amz-Date=(\\w+).*", "$1"), format);
            long seconds = Long.parseLong(url.replaceAll(".*X-Amz-Expires=(\\d+).*", "$1"));
            return signed.plusSeconds(seconds + 4).isBefore(ZonedDateTime.now());
        }

        public void configure(Map<String, ?> settings, String name, List<AppConfigurationEntry> e) {}

        public void close() {}
    }
}
