// Computes in one compiled method, and prints the CPU seconds that this took.
public class Spin {
  static long mix(long value) {
    for (int i = 0; i < 1000000; i++) value = value * 31 + i;
    return value;
  }

  public static void main(String[] arguments) {
    var threads = java.lang.management.ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    long value = 1;
    while (threads.getCurrentThreadCpuTime() - start < 3e9 || value == 0) value = mix(value);
    System.out.println((threads.getCurrentThreadCpuTime() - start) / 1e9);
  }
}
