package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.only;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.junit.jupiter.api.Test;

/** Checks the catalogue of topic settings against the list in Kafka's client. */
class SettingsManualTest extends OneBrokerFixture {

    private static final byte TOPIC = 2;

    @Test
    void everyTopicSettingThatKafkasClientNamesIsDescribed() throws Exception {
        var names = new ArrayList<String>();
        for (Field field : TopicConfig.class.getFields()) {
            if (field.getName().endsWith("_CONFIG") && !field.isAnnotationPresent(Deprecated.class)) {
                names.add((String) field.get(null));
            }
        }

        assertThat(names).contains("retention.ms");
        assertThat(describe(TOPIC, topic.name()))
                .extracting(DescribeConfigsResourceResult::name)
                .containsAll(names);
    }

    private List<DescribeConfigsResourceResult> describe(byte type, String name) throws IOException {
        var resource = new DescribeConfigsResource().setResourceType(type).setResourceName(name);
        var request = new DescribeConfigsRequestData().setResources(List.of(resource));
        return only(wire.call(request, 4, DescribeConfigsResponseData.class).results())
                .configs();
    }
}
