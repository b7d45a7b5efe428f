import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Prints the amounts and dates of a topic's invoices as JSON lines.
 *
 * <p>Arguments: BOOTSTRAP TOPIC COUNT OWN_SCHEMA WRITERS_SCHEMA [SCHEMA_REGISTRY_URL]
 */
public final class Subscriber {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final GenericData model = new GenericData();
  private final Map<Integer, Schema> writers = new HashMap<>();
  private final Schema schema;
  private final Schema written;
  private final String registry;
  private final BinaryMessageDecoder<GenericRecord> singleObject;

  private Subscriber(Schema schema, Schema written, String registry) {
    model.addLogicalTypeConversion(new Conversions.DecimalConversion());
    model.addLogicalTypeConversion(new TimeConversions.DateConversion());
    model.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
    this.schema = schema;
    this.written = written;
    this.registry = registry;
    this.singleObject = new BinaryMessageDecoder<>(model, schema);
    singleObject.addSchema(written);
  }

  public static void main(String[] args) throws IOException {
    var schema = new Schema.Parser().parse(new File(args[3]));
    var written = new Schema.Parser().parse(new File(args[4]));
    new Subscriber(schema, written, args.length > 5 ? args[5] : null)
        .print(args[0], args[1], Integer.parseInt(args[2]));
  }

  private void print(String bootstrap, String topic, int count) throws IOException {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers", bootstrap,
            "isolation.level", "read_committed",
            "auto.offset.reset", "earliest");
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new KafkaConsumer<>(config, bytes, bytes)) {
      consumer.assign(
          consumer.partitionsFor(topic).stream()
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList());
      var deadline = Instant.now().plusSeconds(60);
      int seen = 0;
      while (seen < count) {
        if (Instant.now().isAfter(deadline)) {
          throw new IOException("only " + seen + " of " + count + " invoices came");
        }
        for (var message : consumer.poll(Duration.ofMillis(200))) {
          System.out.println(JSON.writeValueAsString(summary(decode(message.value()))));
          seen++;
        }
      }
    }
  }

  private GenericRecord decode(byte[] message) throws IOException {
    if (message[0] != 0) {
      return singleObject.decode(message);
    }
    var writer = writer(ByteBuffer.wrap(message).getInt(1));
    var body = DecoderFactory.get().binaryDecoder(message, 5, message.length - 5, null);
    return new GenericDatumReader<GenericRecord>(writer, schema, model).read(null, body);
  }

  private Schema writer(int id) throws IOException {
    if (registry == null) {
      return written;
    }
    if (!writers.containsKey(id)) {
      try (var answer = URI.create(registry + "/schemas/ids/" + id).toURL().openStream()) {
        writers.put(id, new Schema.Parser().parse(JSON.readTree(answer).get("schema").asText()));
      }
    }
    return writers.get(id);
  }

  // The casts fail unless Avro's own conversions understood the logical types.
  private static Map<String, Object> summary(GenericRecord invoice) {
    var row = new LinkedHashMap<String, Object>();
    for (var field : List.of("invoice_id", "record_id", "carrier")) {
      row.put(field, Objects.toString(invoice.get(field), null));
    }
    for (var field : List.of("total_amount", "tax_amount", "amount_due")) {
      row.put(field, plain((BigDecimal) invoice.get(field)));
    }
    var amounts = new ArrayList<String>();
    for (var line : (List<?>) invoice.get("line_items")) {
      amounts.add(plain((BigDecimal) ((GenericRecord) line).get("amount")));
    }
    row.put("line_amounts", amounts);
    for (var field : List.of("bill_date", "ship_date")) {
      row.put(field, Objects.toString((LocalDate) invoice.get(field), null));
    }
    row.put("ingested_at", ((Instant) invoice.get("ingested_at")).toString());
    return row;
  }

  private static String plain(BigDecimal amount) {
    return amount == null ? null : amount.toPlainString();
  }
}
