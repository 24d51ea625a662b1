package io.millrace.client.serialization;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonSerdeTest {
    record Order(String itemName, int count) {}

    private static final Order TEA = new Order("茶", 2);
    private static final JsonSerde<Order> ORDERS = JsonSerde.of(Order.class);

    @Test
    void writesPlainJsonAndIgnoresUnknownFields() {
        assertThat(ORDERS.serialize("t", TEA)).asString(UTF_8).isEqualTo("{\"itemName\":\"茶\",\"count\":2}");
        assertThat(ORDERS.deserialize("t", "{\"itemName\":\"茶\",\"count\":2,\"new\":[]}".getBytes(UTF_8)))
                .isEqualTo(TEA);
    }

    @Test
    void keepsAGenericTypeUnderAMapperOfYourOwn() {
        var lists = JsonSerde.of(new TypeReference<List<Order>>() {})
                .withMapper(new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE));
        byte[] bytes = lists.serialize("t", List.of(TEA));

        assertThat(bytes).asString(UTF_8).contains("item_name");
        assertThat(lists.deserialize("t", bytes)).containsExactly(TEA);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "[]", "{\"count\":\"many\"}", "{} {}"})
    void otherBytesAreRefusedInOneLine(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ORDERS.deserialize("t", text.getBytes(UTF_8)))
                .withMessageContaining("Order")
                .withMessageNotContaining("\n");
    }
}
