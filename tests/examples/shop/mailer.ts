export async function sendReceipt(orderId: string): Promise<void> {
  throw new Error(`The real mailer was asked for the receipt of ${orderId}.`);
}
